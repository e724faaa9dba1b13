"""Find the user's columns and read those that hold numbers."""

import difflib
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from ..errors import MlogitError, listing

NUMERIC = {"integer", "floating", "mixed-integer-float", "decimal"}


def select(data: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """Take the named columns, in the data's order, with text that is only spaces as missing."""
    if not isinstance(data, pd.DataFrame):
        raise MlogitError(f"data must be a pandas DataFrame, not {type(data).__name__}.")
    selected = pd.DataFrame(index=data.index)
    for name in names:
        if name not in data.columns:
            raise _missing(name, [str(column) for column in data.columns])
        values = data[name]
        if values.ndim > 1:
            raise MlogitError(f"Several columns are named {name!r}. Rename all but one.")
        if values.dtype.kind in "OU":
            blanks = [v for v in values.unique() if isinstance(v, str) and not v.strip()]
            if blanks:
                values = values.mask(values.isin(blanks))
        selected[name] = values.array
    return selected[sorted(selected, key=data.columns.get_loc)]


def _missing(name: str, found: list[str]) -> MlogitError:
    message = f"There is no column {name!r}. The columns are {listing(found, 30)}."
    folded = {column.casefold(): column for column in found}
    if nearest := difflib.get_close_matches(name.casefold(), folded, n=1, cutoff=0.5):
        message += f" The nearest is {folded[nearest[0]]!r}."
    if any(name in column and re.search(r"[;\t|]", column) for column in found):
        message += " The file was not split into columns: pass its separator, as in sep=';'."
    elif len(found) == 1 or any(column.startswith("Unnamed: ") for column in found[1:]):
        message += " If a title line was read as the header, read the file with skiprows=1."
    return MlogitError(message)


def as_numbers(values: pd.Series) -> np.ndarray:
    """Read a column without blanks as finite floats."""
    if len(values) and infer_dtype(values) not in NUMERIC:
        raise MlogitError(
            f"Column {values.name!r} must hold numbers, but holds {listing(values.unique(), 5)}. "
            "Convert it with pd.to_numeric."
        )
    numbers = values.to_numpy(dtype=float)
    if (bad := ~np.isfinite(numbers)).any():
        raise MlogitError(
            f"Column {values.name!r} is {listing(np.unique(numbers[bad]))} in rows "
            f"{listing(values.index[bad], 5)}. Correct those values or drop the rows."
        )
    return numbers


def as_counts(values: pd.Series) -> np.ndarray:
    """Read a column of frequencies."""
    numbers = as_numbers(values.dropna())
    bad = np.unique(numbers[(numbers < 0) | (numbers % 1 != 0) | (numbers > 1e12)]).tolist()
    if values.hasnans or bad:
        raise MlogitError(
            f"Counts must be whole numbers from 0 to 1e12, but column {values.name!r} holds "
            f"{listing(bad, 5) or 'blanks'}. Give each row its number of individuals; "
            "survey weights are not frequencies and are not supported."
        )
    return numbers.astype(np.int64)


def conform(complete: pd.DataFrame, training: pd.DataFrame) -> pd.DataFrame:
    """Give new rows without blanks the types and levels of the training columns."""
    result = pd.DataFrame(index=complete.index)
    for name, values in complete.items():
        if not is_factor(training[name]):
            result[name] = as_numbers(values)
            continue
        levels = training[name].cat.categories
        position = {level: i for i, level in enumerate(levels)}
        codes, labels = pd.factorize(values)
        if unseen := [label for label in labels if label not in position]:
            raise MlogitError(
                f"Column {name!r} has levels that the fit has not seen: {listing(unseen)}. "
                f"Recode them to one of {listing(levels)}, or refit with rows that have them."
            )
        known = np.array([position[label] for label in labels], dtype=int)
        result[name] = pd.Categorical.from_codes(known[codes], levels)
    return result


def is_factor(values: pd.Series) -> bool:
    return isinstance(values.dtype, pd.CategoricalDtype)
