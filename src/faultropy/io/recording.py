"""One channel of a file, whole or as a stream."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from faultropy._types import Floats
from faultropy.io.failures import reading
from faultropy.io.limits import require_samples


class Sliceable(Protocol):
    """An array, or a stand-in that fetches each slice from the disk."""

    def __len__(self) -> int: ...

    def __getitem__(self, span: slice, /) -> NDArray[Any]: ...


@dataclass(frozen=True, eq=False)
class Recording:
    """One channel of a vibration recording.

    Attributes
    ----------
    samples : ndarray of float64, shape (n,)
        The signal, in the file's units. A missing sample is NaN.
    rate : float or None
        The sampling rate in Hz, or None if neither the file nor the caller gave one.
    rpm : float or None
        The shaft speed in revolutions a minute, if known.
    channel : str
        The channel's name. A column without one is named after its position.
    path : Path or None
        The file that it came from.
    notes : tuple of str
        What the reader saw that the user should know, such as gaps in the time column.
    """

    samples: Floats
    rate: float | None = None
    rpm: float | None = None
    channel: str = ""
    path: Path | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Stream:
    """One channel of a file, to be read in pieces. Its attributes are those of `Recording`."""

    source: Sliceable = field(repr=False)
    rate: float | None
    rpm: float | None
    channel: str
    path: Path
    notes: tuple[str, ...] = ()

    @property
    def length(self) -> int:
        """The number of samples."""
        return len(self.source)

    def read(self, start: int = 0, stop: int | None = None) -> Floats:
        """Return the samples from `start` up to `stop`, which count as in a slice."""
        start, stop, _ = slice(start, stop).indices(self.length)
        with reading(self.path):
            require_samples(stop - start)
            return np.require(self.source[start : max(start, stop)], np.float64, ["C", "A", "W", "E"])

    def whole(self) -> Recording:
        """Return all of the channel."""
        return Recording(self.read(), self.rate, self.rpm, self.channel, self.path, self.notes)
