"""Describe an index, or a factor's levels, in JSON, and read it back with the same types."""

import datetime
from typing import Any

import numpy as np
import pandas as pd

from ..errors import MlogitError


def to_json(labels: pd.Index) -> dict[str, Any]:
    """Describe labels in JSON, keeping their types."""
    kind: dict[str, Any]
    if isinstance(labels, pd.MultiIndex):
        kind = {"levels": [to_json(labels.get_level_values(i)) for i in range(labels.nlevels)]}
    elif isinstance(labels, pd.RangeIndex):
        kind = {"range": [labels.start, labels.stop, labels.step]}
    elif isinstance(labels, pd.CategoricalIndex):
        kind = {"categories": to_json(labels.categories), "codes": labels.codes.tolist()}
        kind["ordered"] = labels.ordered
    elif isinstance(labels, pd.IntervalIndex):
        kind = {"ends": [to_json(labels.left), to_json(labels.right)], "closed": labels.closed}
    else:
        plain = labels.dtype.kind in "biuf" and not labels.hasnans
        values = labels.tolist() if plain else [_label_to_json(label) for label in labels]
        kind = {"dtype": str(labels.dtype), "values": values}
    return kind | {"name": _label_to_json(labels.name)}


def _label_to_json(label: Any) -> Any:
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, str | int | float | None):
        return label
    if label is pd.NA or label is pd.NaT:
        return None
    if isinstance(label, pd.Timestamp | pd.Timedelta | pd.Period):
        return str(label)
    if type(label) is datetime.date:
        return {"date": label.isoformat()}
    raise MlogitError(
        f"A label of type {type(label).__name__} ({label!r}) cannot be saved. "
        "Convert the index or factor with .astype(str) and fit again."
    )


def from_json(stored: dict[str, Any]) -> pd.Index:
    if "levels" in stored:
        return pd.MultiIndex.from_arrays([from_json(level) for level in stored["levels"]])
    if "range" in stored:
        labels = pd.RangeIndex(*stored["range"])
    elif "codes" in stored:
        categories = from_json(stored["categories"])
        labels = pd.Index(pd.Categorical.from_codes(stored["codes"], categories, stored["ordered"]))
    elif "ends" in stored:
        labels = pd.IntervalIndex.from_arrays(
            *map(from_json, stored["ends"]), closed=stored["closed"]
        )
    else:
        day = datetime.date.fromisoformat
        values = [day(v["date"]) if isinstance(v, dict) else v for v in stored["values"]]
        labels = pd.Index(values, dtype=stored["dtype"])
    return labels.rename(stored["name"])
