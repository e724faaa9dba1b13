"""Refuse a formula that would mean less than it seems to, or that is meant for another program.

Each refusal gives the spelling to use. Only new formulas are checked, so saved fits always open.
"""

import itertools
import re

import pandas as pd

from ..errors import MlogitError, listing
from . import headers
from .formula import Operand, names_in, operations, subtracted_numbers, uses_dot

STATA_TERM = re.compile(r"(?<![\w.`'\"])((?:i|c|i?b\d+)\.(\w+))(?![\w.])")


def check_dialect(text: str, data: pd.DataFrame) -> None:
    """Refuse Stata's way to write a model, and R's way to give a column of counts per category."""
    columns = headers.text_headers(data)
    left, tilde, right = text.partition("~")
    if tilde:
        _check_wide_counts(left.strip(), right.strip(), data)
        for whole, name in STATA_TERM.findall(right):
            if name in columns and not headers.matched(data, [whole]) and whole not in columns:
                raise MlogitError(f"{whole} is Stata's notation. Write {_from_stata(whole)}.")
        return
    words = text.partition(",")[0].removeprefix("mlogit ").split()
    if len(words) > 1 and all(re.fullmatch(r"[\w.#]+", word) for word in words):
        formula = f"{words[0]} ~ {' + '.join(_from_stata(word) for word in words[1:])}"
        raise MlogitError(
            f"A formula has ~ after the outcome and + between terms, unlike Stata's {text!r}. "
            f"Write the formula as {formula!r}."
        )
    raise MlogitError(f"Write the formula as 'outcome ~ x + g', not {text!r}.")


def _from_stata(term: str) -> str:
    if square := re.fullmatch(r"c\.(\w+)(##?)c\.\1", term):
        name, crossing = square.groups()
        return f"{name} + I({name}**2)" if crossing == "##" else f"I({name}**2)"
    if "#" in term:  # Stata takes a bare name in an interaction to be a factor
        term = re.sub(r"(?<![\w.])(\w+)(?![\w.])", r"i.\1", term)
    term = re.sub(r"\bi?b(\d+)\.(\w+)", r"C(\2, Treatment(\1))", term)
    term = re.sub(r"\bi\.(\w+)", r"C(\1)", term)
    return re.sub(r"\bc\.", "", term).replace("##", " * ").replace("#", ":")


def _check_wide_counts(left: str, right: str, data: pd.DataFrame) -> None:
    bound = re.fullmatch(r"(?:cbind|c)\((.*)\)", left)
    parts = re.findall(r"(?:`[^`]*`|[^,+])+", bound[1] if bound else left)
    categories = [part.strip().strip("`") for part in parts]
    if len(categories) < 2:
        return
    predictors = names_in(right, headers.text_headers(data))
    header_of = {name: old for old, name in headers.matched(data, categories + predictors).items()}
    counted = [header_of.get(name, name) for name in categories]
    if not set(counted) <= set(data.select_dtypes("number")):
        return
    if uses_dot(right):
        kept = [column for column in data if column not in counted]
    else:
        kept = [header_of.get(name, name) for name in predictors]
    outcome, counts = _unused("outcome", data), _unused("count", data)
    raise MlogitError(
        f"The left of ~ must be one column, not {left!r}. If these columns count the individuals "
        "in each category, give each category a row:\n"
        f"    long = data.melt(id_vars={kept}, value_vars={counted}, "
        f"var_name={outcome!r}, value_name={counts!r})\n"
        f"    mh.fit({f'{outcome} ~ {right}'!r}, long, counts={counts!r})"
    )


def _unused(name: str, data: pd.DataFrame) -> str:
    while name in data.columns or headers.matched(data, [name]):
        name += "_"
    return name


def check_arithmetic(text: str) -> None:
    """Refuse an operator that looks like arithmetic, and that as a formula's does nothing."""
    for symbol, left, right in operations(text):
        if symbol == "**":
            _check_power(left, right)
        else:
            _check_product(symbol, left, right)
    if numbers := subtracted_numbers(text):
        raise MlogitError(
            f"In a formula, - removes a term, so - {numbers[0]} does nothing. "
            f"Put arithmetic inside I(), as in I(x - {numbers[0]})."
        )


def _check_power(base: Operand, exponent: Operand) -> None:
    adds_terms = any(a | b not in base.terms for a, b in itertools.combinations(base.terms, 2))
    if not adds_terms or not str(exponent).isdigit():
        raise MlogitError(
            f"In a formula, ** or ^ crosses terms, so {base}**{exponent} is not a power. "
            f"For a power write I({base}**{exponent})."
        )


def _check_product(symbol: str, left: Operand, right: Operand) -> None:
    """Refuse a product that crosses a piece with itself and gives just one of its own sides."""
    shared = frozenset().union(*left.terms) & frozenset().union(*right.terms)
    if not shared:
        return
    result = {a | b for a in left.terms for b in right.terms}
    if symbol == "*":
        result |= left.terms | right.terms
    if result not in (left.terms, right.terms):
        return
    piece = min(shared)
    if str(left) == str(right):
        meant = f"{left}**2"
    elif left.terms == right.terms:
        meant = f"{left} * {right}"
    else:
        meant = f"{piece}**2"
    raise MlogitError(
        f"In a formula, {symbol} crosses terms, so {piece}{symbol}{piece} is just {piece}. "
        f"For a power write I({meant})."
    )


def check_names(text: str, names: list[str], data: pd.DataFrame) -> None:
    """Refuse missing columns, even those that are subtracted, and any that would be skipped."""
    meant = [*data.columns] if uses_dot(text) else names
    headers.require(data, names)
    if numbered := [c for c in meant if c == "1" or not isinstance(c, str)]:
        raise MlogitError(
            f"A formula cannot use columns named {listing(numbered)}. "
            "Rename them, as with data.add_prefix('x')."
        )
