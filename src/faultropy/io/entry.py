"""A recording to be read, with what the user says about it."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from faultropy.io.reading import open_stream
from faultropy.io.recording import Recording, Stream


@dataclass(frozen=True, slots=True)
class Entry:
    """A row of a manifest, or a file that was named or found in a folder.

    Attributes
    ----------
    path : Path
        Where the file is.
    name : str
        The file as the user wrote it.
    label, bearing, point : str or None
        The bearing's state, its catalogue name, and the measuring point.
    rate, rpm : float or None
        The sampling rate in Hz and the shaft speed. They override the file's.
    channel : str, int or None
        The channel to read.
    time : datetime or None
        When it was recorded.
    columns : dict of str to str
        The manifest's whole row, under its headings in lower case.
    """

    path: Path
    name: str
    label: str | None = None
    rate: float | None = None
    rpm: float | None = None
    channel: str | int | None = None
    bearing: str | None = None
    time: datetime | None = None
    point: str | None = None
    columns: dict[str, str] = field(default_factory=dict, hash=False)

    def read(self) -> Recording:
        """Read the recording."""
        return self.open_stream().whole()

    def open_stream(self) -> Stream:
        """Open the recording, to read it in pieces."""
        return open_stream(self.path, channel=self.channel, rate=self.rate, rpm=self.rpm)
