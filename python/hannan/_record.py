"""What the package's modules share."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


class Record(dict[str, Any]):
    """A dict of results, whose entries can also be read as attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


def describe(instance: object, *arguments: object, **keywords: object) -> str:
    """A repr in the form of the constructor's call, without the keywords that are not set."""
    shown = [repr(argument) for argument in arguments]
    shown += [f"{name}={value!r}" for name, value in keywords.items() if value]
    return f"{type(instance).__name__}({', '.join(shown)})"
