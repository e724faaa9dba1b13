"""Keep some rows, or draws, at random but evenly, in proportion to their weights."""

import numpy as np


def evenly(expected: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """List positions in order, each its expected number of times, rounded up or down at random."""
    ends = np.cumsum(expected)
    count = round(ends[-1])
    return ends.searchsorted((np.arange(count) + rng.random()) * ends[-1] / count)


def choose(
    scores: np.ndarray, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Keep `size` positions, each at most once. Give them, and the chance that each had."""
    certain = np.zeros(len(scores), dtype=bool)
    while True:
        chance = np.where(certain, 1, scores * (size - certain.sum()) / scores[~certain].sum())
        if chance.max() <= 1:
            kept = evenly(chance, rng)
            return kept, chance[kept]
        certain = chance >= 1
