"""Which predictors take levels: factors, and numbers with just two values, such as 0 and 1."""

import pandas as pd

from .columns import is_factor


def levels_of(column: pd.Series) -> pd.Index | None:
    """Give a training column's levels, or None for a number that varies by degrees."""
    if is_factor(column):
        return column.cat.categories
    low, high = column.min(), column.max()
    if low < high and ((column == low) | (column == high)).all():
        return pd.Index([low, high])
    return None


def with_levels(patterns: pd.DataFrame) -> list[str]:
    return [name for name in patterns if levels_of(patterns[name]) is not None]
