"""All contact with formulaic, which expands the operators, codes factors and names the columns.

formulaic would pass an expression such as log(x) to Python's eval. It never gets one: each is
checked and computed by `expressions`, so a formula cannot run code or see the caller's variables.
"""

import itertools
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from formulaic import Formula, ModelSpec, SimpleFormula
from formulaic.errors import FormulaicError
from formulaic.parser.algos.tokenize import tokenize
from formulaic.parser.types import Factor
from formulaic.parser.types import Term as FormulaicTerm

from ..errors import MlogitError, listing
from .columns import is_factor, select
from .expressions import Declared, Expression, columns_of, evaluate, learn, translate
from .transforms import Transform


@dataclass(frozen=True)
class Parsed:
    """A checked formula. `expressions` says how to compute each piece of its right side."""

    text: str
    outcome: str
    right: SimpleFormula
    expressions: dict[str, Expression]
    declared: frozenset[str]  # the columns inside C()

    @property
    def predictors(self) -> list[str]:
        return columns_of(*self.expressions.values())


@dataclass(frozen=True)
class Term:
    """One term of the formula: the raw columns it reads and the design columns it makes."""

    name: str
    columns: frozenset[str]
    positions: tuple[int, ...]


def parse(text: str, columns: list[str]) -> Parsed:
    """Check a formula such as "y ~ x + g". `columns` are those that "." stands for."""
    try:
        formula = Formula(text, _context={"__formulaic_variables_available__": columns})
    except (FormulaicError, SyntaxError, TypeError) as error:
        raise MlogitError(
            f"Cannot read the formula {text!r}: {str(error).splitlines()[0]} Put unusual column "
            "names in backticks or rename them. Random effects are not supported."
        ) from None
    left, right = getattr(formula, "lhs", None), getattr(formula, "rhs", None)
    if not (isinstance(left, SimpleFormula) and isinstance(right, SimpleFormula) and len(right)):
        raise MlogitError(f"Write the formula as 'outcome ~ x + g', not {text!r}.")

    mentioned = [column for column in columns if column in text]
    outcomes = list(_expressions(left, mentioned).values())
    if len(outcomes) != 1 or not isinstance(outcomes[0], str | Declared):
        raise MlogitError(
            f"The left of ~ must be one column, not {str(left)!r}. For a table of frequencies, "
            "give each category a row and pass counts=."
        )
    (outcome,) = columns_of(*outcomes)
    expressions = _expressions(right, mentioned)
    declared = {e.column for e in [*outcomes, *expressions.values()] if isinstance(e, Declared)}
    parsed = Parsed(text, outcome, right, expressions, frozenset(declared))
    if outcome in parsed.predictors:
        raise MlogitError(f"Column {outcome!r} is on both sides of ~. Remove it from the right.")
    if both := declared & expressions.keys():
        raise MlogitError(f"{listing(both)} is used with and without C(). Use one form throughout.")
    return parsed


def _expressions(side: SimpleFormula, mentioned: list[str]) -> dict[str, Expression]:
    """Translate each piece of one side: the "g" and "log(x)" of "g * log(x)"."""
    found: dict[str, Expression] = {}
    for term in side:
        if str(term) == "1":
            continue
        for piece in term.factors:
            is_column = piece.eval_method.value == "lookup"
            found[piece.expr] = piece.expr if is_column else translate(piece.expr, mentioned)
    return found


def check_slips(text: str, data: pd.DataFrame) -> None:
    """Refuse a formula that parses, but silently means less than it seems to."""
    tokens = [(token.token, token.kind.value) for token in tokenize(text)]
    for (before, kind), (token, role) in itertools.pairwise(tokens):
        if role == "operator" and token in ("**", "^") and kind != "context" and before != ".":
            raise MlogitError(
                f"In a formula, {token} crosses terms, so {before}{token}2 is just {before}. "
                f"For a power write I({before}**2)."
            )
    names = [token for token, kind in tokens if kind == "name"]
    meant = [*data.columns] if any(token == "." for token, _ in tokens) else names
    if numbered := [c for c in meant if c == "1" or not isinstance(c, str)]:
        raise MlogitError(
            f"A formula cannot use columns named {listing(numbered)}. "
            "Rename them, as with data.add_prefix('x')."
        )
    select(data[:0], names)  # even those that are subtracted


def learn_transforms(
    parsed: Parsed, rows: pd.DataFrame, counts: np.ndarray
) -> dict[str, Transform]:
    """Fix every mean, scale and knot in the formula at its value for the training rows."""
    learned: dict[str, Transform] = {}
    for label, expression in parsed.expressions.items():
        learned |= learn(label, expression, rows, counts)
    return learned


def least_width(parsed: Parsed, learned: dict[str, Transform], rows: pd.DataFrame) -> int:
    """Bound the number of design columns from below, without building them."""
    widths = {}
    for label, values in _pieces(parsed, learned, rows[:1]).items():
        if isinstance(values, pd.Series):
            widths[label] = len(values.cat.categories) - 1
        else:
            widths[label] = len(values)
    return sum(math.prod(widths.get(f.expr, 1) for f in term.factors) for term in parsed.right)


@dataclass(frozen=True)
class Encoding:
    """A formula, what it learned from the training rows, and the design columns that it makes."""

    parsed: Parsed
    learned: dict[str, Transform]
    names: tuple[str, ...]
    terms: tuple[Term, ...]

    @classmethod
    def of(cls, parsed: Parsed, learned: dict[str, Transform], rows: pd.DataFrame) -> "Encoding":
        """Name the design columns, and say which term makes each."""
        spec = _model_matrix(parsed, learned, rows[:1]).model_spec
        terms = []
        for term, positions in zip(parsed.right, spec.term_indices.values(), strict=True):
            labels = [f.expr for f in term.factors if f.expr in parsed.expressions]
            columns = frozenset(columns_of(*(parsed.expressions[label] for label in labels)))
            terms.append(Term(":".join(labels) or "Intercept", columns, tuple(positions)))
        return cls(parsed, learned, tuple(spec.column_names), tuple(terms))

    @property
    def has_intercept(self) -> bool:
        return not self.terms[0].columns

    def with_intercept(self, rows: pd.DataFrame) -> "Encoding":
        right = SimpleFormula([*Formula("1"), *self.parsed.right])
        return Encoding.of(replace(self.parsed, right=right), self.learned, rows)

    def matrix(self, rows: pd.DataFrame) -> np.ndarray:
        """Build the design matrix of rows whose columns have the training types."""
        return np.asarray(_model_matrix(self.parsed, self.learned, rows), dtype=float)


def _pieces(parsed: Parsed, learned: dict[str, Transform], rows: pd.DataFrame) -> dict[str, Any]:
    """Compute each piece as formulaic wants it: a factor, numbers, or numbered columns."""
    pieces: dict[str, Any] = {}
    for label, expression in parsed.expressions.items():
        column = expression.column if isinstance(expression, Declared) else expression
        if isinstance(column, str) and is_factor(rows[column]):
            pieces[label] = rows[column].reset_index(drop=True)
            continue
        values = evaluate(label, expression, rows, learned)
        pieces[label] = values if values.ndim == 1 else dict(enumerate(values.T, 1))
    return pieces


def _model_matrix(parsed: Parsed, learned: dict[str, Transform], rows: pd.DataFrame) -> Any:
    """Have formulaic cross the pieces. It is told to look each up, and so evaluates nothing."""
    terms = [
        FormulaicTerm(
            Factor(f.expr, eval_method="lookup") if f.expr in parsed.expressions else f
            for f in term.factors
        )
        for term in parsed.right
    ]
    spec = ModelSpec(SimpleFormula(terms), output="numpy", na_action="ignore")
    blank = pd.DataFrame(index=range(len(rows)))
    return spec.get_model_matrix(blank, context=_pieces(parsed, learned, rows))
