"""WAV and FLAC, which are read in pieces. Integer samples are scaled to run from -1 to 1."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from faultropy._types import Floats
from faultropy.errors import InputError
from faultropy.io.channels import Channel, Chooser

_BLOCK_SAMPLES = 1 << 20
_UNKNOWN_SIZE = 0x7FFF0000  # A recorder that cannot seek back declares at least this much.


@dataclass(frozen=True)
class _Track:
    path: Path
    place: int
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, span: slice) -> Floats:
        start, stop, _ = span.indices(self.length)
        samples = np.empty(stop - start)
        with soundfile.SoundFile(self.path) as file:
            file.seek(start)
            frames = max(1, _BLOCK_SAMPLES // file.channels)
            for first in range(0, len(samples), frames):
                target = samples[first : first + frames]
                block = file.read(len(target), always_2d=True)
                if len(block) < len(target):
                    raise InputError("the file is cut short")
                target[:] = block[:, self.place]
        return samples


def load(path: Path, choose: Chooser) -> list[Channel]:
    """Return the chosen signals, whose samples stay on the disk."""
    info = soundfile.info(path)
    sizes = re.search(r"^data : (\d+) \(should be (\d+)\)", info.extra_info, re.MULTILINE)
    if sizes and int(sizes[2]) < int(sizes[1]) < _UNKNOWN_SIZE:
        raise InputError(
            f"the file is cut short: it has {int(sizes[2]):,} bytes of samples of {int(sizes[1]):,}"
        )
    tracks = [_Track(path, place, info.frames) for place in range(info.channels if info.frames else 0)]
    return choose([Channel(str(track.place), track.place, track, float(info.samplerate)) for track in tracks])
