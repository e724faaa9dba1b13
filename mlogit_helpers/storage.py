"""Save a fit as one NetCDF file of numbers and JSON text, and open it again."""

import json
import os
import shutil
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from .design import labels
from .design.build import Design, assemble
from .design.columns import is_factor
from .design.formula import parse
from .design.prior import Prior, Scales, scales_of
from .design.sample import Sample
from .errors import MlogitError
from .sampling.draws import Draws

FORMAT_VERSION = 1
COEFFICIENT = ("category", "term", "chain")


class Parts(NamedTuple):
    """All that a fit consists of."""

    design: Design
    reference_position: int
    prior: Prior | None
    scales: Scales
    draws: Draws
    separation: str | None


def write(fit: Parts, path: str | os.PathLike) -> None:
    import xarray as xr

    design, draws = fit.design, fit.draws
    variables: dict[str, Any] = {
        "b": ((*COEFFICIENT, "draw"), draws.b),
        "warmup": ((*COEFFICIENT, "warmup_draw"), draws.warmup),
        **{name: (("chain", "draw"), values) for name, values in draws.stats.items()},
    }
    levels = {}
    for i, (name, values) in enumerate(design.rows.items()):
        levels[name] = labels.to_json(values.cat.categories) if is_factor(values) else None
        numbers = values.cat.codes if is_factor(values) else values
        variables[f"column_{i}"] = ("row", numbers.to_numpy())
    description = {
        "formula": design.formula,
        "counts": design.sample.counts_column,
        "columns": levels,
        "index": labels.to_json(design.rows.index),
        "n_dropped": design.n_dropped,
        "terms": design.names,
        "prior": fit.prior and asdict(fit.prior),
        "reference": fit.reference_position,
        "separation": fit.separation,
        "sampler": draws.sampler,
        "seed": draws.seed,
        "stats": list(draws.stats),
        "objection": draws.objection,
    }
    attrs = {"mlogit_helpers_format": FORMAT_VERSION, "description": json.dumps(description)}
    checksums = {name: {"fletcher32": True} for name, (_, data) in variables.items() if data.size}

    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise MlogitError(f"There is no folder {str(target.parent)!r} to save in. Create it first.")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".saving-") as folder:
        draft = Path(folder, "fit.nc")
        xr.Dataset(variables, attrs=attrs).to_netcdf(draft, engine="h5netcdf", encoding=checksums)
        with draft.open("r+b") as file:
            os.fsync(file)
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)


def read(path: str | os.PathLike) -> Parts:
    import xarray as xr

    with Path(path).expanduser().open("rb") as file:
        try:
            with xr.open_dataset(file, engine="h5netcdf") as stored:
                version = stored.attrs["mlogit_helpers_format"]
                if version > FORMAT_VERSION:
                    raise MlogitError(
                        f"{str(path)!r} has format version {version}, and this release reads up "
                        f"to version {FORMAT_VERSION}. Upgrade mlogit_helpers."
                    )
                return _restore(stored, json.loads(stored.attrs["description"]))
        except MlogitError:
            raise
        except (OSError, LookupError, TypeError, ValueError, RuntimeError) as error:
            raise MlogitError(
                f"{str(path)!r} is damaged or was not written by Fit.save ({error}). "
                "Copy it again, or fit and save anew."
            ) from error


def _restore(stored: Any, description: dict[str, Any]) -> Parts:
    rows = pd.DataFrame(index=labels.from_json(description["index"]))
    for i, (name, levels) in enumerate(description["columns"].items()):
        values = stored[f"column_{i}"].to_numpy()
        if levels is not None:
            values = pd.Categorical.from_codes(values, labels.from_json(levels))
        rows[name] = values
    sample = Sample(rows, description["counts"], description["n_dropped"])
    available = [name for name in rows if name != sample.counts_column]
    design = assemble(parse(description["formula"], available), sample)

    b, reference = stored["b"].to_numpy(), description["reference"]
    shape = len(design.categories) - 1, len(design.names)
    if design.names != description["terms"] or b.shape[:2] != shape or not 0 <= reference <= len(b):
        raise ValueError("its draws do not match its formula")
    draws = Draws(
        sampler=description["sampler"],
        seed=description["seed"],
        b=b,
        warmup=stored["warmup"].to_numpy(),
        stats={name: stored[name].to_numpy() for name in description["stats"]},
        objection=description["objection"],
    )
    prior = None if description["prior"] is None else Prior(**description["prior"])
    scales = scales_of(prior, design)
    return Parts(design, reference, prior, scales, draws, description["separation"])
