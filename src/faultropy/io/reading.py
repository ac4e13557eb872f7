"""Read a recording of any format."""

from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np

from faultropy._arguments import positive
from faultropy._types import PathLike
from faultropy.errors import InputError
from faultropy.io.channels import Channel, Chooser, every_signal, one_signal
from faultropy.io.failures import reading
from faultropy.io.limits import require_bytes
from faultropy.io.recording import Recording, Stream

# A file's first bytes say more than its extension does.
_SIGNATURES = {
    b"MATLAB 7.3": "hdf5",
    b"MATLAB 5": "matlab",
    b"\x89HDF": "hdf5",
    b"\x93NUMPY": "npy",
    b"RIFF": "wav",
    b"RIFX": "wav",
    b"RF64": "wav",
    b"TDSm": "tdms",
    b"PAR1": "parquet",
    b"LabVIEW Measurement": "lvm",
}
_EXTENSIONS = {
    ".mat": "matlab",
    ".npy": "npy",
    ".npz": "npz",
    ".lvm": "lvm",
    ".tdms": "tdms",
    ".parquet": "parquet",
    **dict.fromkeys([".wav", ".flac", ".w64"], "wav"),
    **dict.fromkeys([".h5", ".hdf5", ".hdf"], "hdf5"),
    **dict.fromkeys([".uff", ".unv", ".uf", ".uff58"], "uff"),
    **dict.fromkeys([".xlsx", ".xlsm"], "xlsx"),
}
_READ_IN_PIECES = ("npy", "wav")


def read(
    path: PathLike, *, channel: str | int | None = None, rate: float | None = None, rpm: float | None = None
) -> Recording:
    """Read one channel of a recording.

    Parameters
    ----------
    path : path-like
        A MATLAB, NumPy, WAV, LabVIEW or delimited text file or, with the extra ``formats``, an HDF5,
        TDMS, UFF 58 or xlsx file. Parquet is read too.
    channel : str or int, optional
        A name, a unique part of one, or a column's position in the file, from 0. It is needed when the
        file holds several signals.
    rate : float, optional
        The sampling rate in Hz. It overrides the file's.
    rpm : float, optional
        The shaft speed. It overrides the file's.

    Returns
    -------
    Recording
        Its rate and speed are None where neither the file nor the caller gives them.

    Raises
    ------
    InputError
        If the file cannot be read, holds no time signal, or the channel is not clear.
    """
    return open_stream(path, channel=channel, rate=rate, rpm=rpm).whole()


def read_channels(path: PathLike, *, rate: float | None = None, rpm: float | None = None) -> list[Recording]:
    """Read every signal of a file. The parameters are those of `read`."""
    return [stream.whole() for stream in open_channels(path, rate=rate, rpm=rpm)]


def open_channels(path: PathLike, *, rate: float | None = None, rpm: float | None = None) -> list[Stream]:
    """Open every signal of a file, as `open_stream` opens one."""
    return _open(Path(path), every_signal, rate, rpm)


def open_stream(
    path: PathLike, *, channel: str | int | None = None, rate: float | None = None, rpm: float | None = None
) -> Stream:
    """Open one channel, as `read` does. A .npy or WAV file stays on the disk; others are loaded whole."""
    return _open(Path(path), partial(one_signal, wanted=None if channel == "" else channel), rate, rpm)[0]


def format_of(path: Path) -> str:
    """Return the name of the module that reads a file."""
    if path.exists() and not path.is_file():
        raise InputError("it is a folder, not a recording" if path.is_dir() else "it is not a regular file")
    with path.open("rb") as file:
        start = file.read(32)
    if not start:
        raise InputError("the file is empty")
    by_content = (name for signature, name in _SIGNATURES.items() if start.startswith(signature))
    return next(by_content, _EXTENSIONS.get(path.suffix.lower(), "text"))


def _open(path: Path, choose: Chooser, rate: float | None, rpm: float | None) -> list[Stream]:
    rate = None if rate is None else positive("rate", rate)
    rpm = None if rpm is None else positive("rpm", rpm)
    with reading(path), np.errstate(all="ignore"):
        name = format_of(path)
        if name not in _READ_IN_PIECES:
            require_bytes(path.stat().st_size)
        found: list[Channel] = import_module(f"faultropy.io.formats.{name}").load(path, choose)
    return [Stream(one.samples, rate or one.rate, rpm or one.rpm, one.name, path, one.notes) for one in found]
