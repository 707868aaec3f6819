"""The best honest model for a table, as a scikit-learn estimator."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._core import VERSION
from ._results import Note, Report

if TYPE_CHECKING:
    from ._estimators import Classifier, Regressor, load
    from ._reasons import Reasons

__all__ = ["Classifier", "Note", "Reasons", "Regressor", "Report", "load"]
__version__ = VERSION

# Importing scikit-learn takes a second, which the command must not wait for.
_LATE = {
    "Classifier": "._estimators",
    "Regressor": "._estimators",
    "load": "._estimators",
    "Reasons": "._reasons",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LATE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_LATE[name], __name__), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
