"""What a fit has to say."""

import html
import warnings
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from . import _core

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Note(UserWarning):
    """A guess that was made, or something that was left out."""


def warn(notes: Iterable[str], depth: int) -> None:
    """Blames the line that is `depth` calls above the caller."""
    for note in notes:
        warnings.warn(note, Note, stacklevel=depth + 2)


class Report(str):
    """The illustrated report, as a page of HTML that a notebook shows."""

    def _repr_html_(self) -> str:
        # A frame keeps the page's style and the notebook's apart.
        style = "width: 100%; height: 900px; border: 0; background: white"
        page = html.escape(self)
        return f'<iframe title="Report" sandbox="" style="{style}" srcdoc="{page}"></iframe>'

    def __repr__(self) -> str:
        return "<rosenblatt.Report>"


class Training:
    """The larger results of a fit, which are made when they are first wanted, or pickled."""

    def __init__(self, fit: _core.Fit) -> None:
        self._fit = fit

    @cached_property
    def summary(self) -> str:
        return self._fit.summary()

    @cached_property
    def report(self) -> Report:
        return Report(self._fit.html())

    @cached_property
    def held_out(self) -> "tuple[NDArray[np.intp], _core._Answers, list[int]] | None":
        return self._fit.held_out()

    def __getstate__(self) -> dict[str, object]:
        return {"summary": self.summary, "report": self.report, "held_out": self.held_out}
