"""Why rows got their answers."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Reasons:
    """A row's `typical` figure and its `effects` add up to its own.

    That is its number, or the probability of the positive of two classes, or of the predicted one
    of more.
    """

    columns: list[str]
    """Those that the model uses."""
    typical: NDArray[np.float64]
    """For each row, the same figure for a typical row."""
    effects: NDArray[np.float64]
    """For each row, how far each of `columns` moved it from there."""
    by_index: list[list[tuple[int, float]]] = field(default_factory=list)
    """For each sparse row, its indices and their own effects, the largest first. X's first column is 1."""

    def largest(self, count: int) -> list[dict[str, float]]:
        """For each row, the `count` columns that moved it most, from the largest effect down."""
        if self.by_index:
            return [{f"feature {index}": effect for index, effect in row[:count]} for row in self.by_index]
        orders = np.argsort(-np.abs(self.effects), axis=1, kind="stable")[:, :count].tolist()
        return [
            {self.columns[place]: effects[place] for place in order}
            for order, effects in zip(orders, self.effects.tolist(), strict=True)
        ]
