"""NumPy's .npz archives."""

import math
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from faultropy.io.channels import Channel, Chooser
from faultropy.io.formats.npy import read_header
from faultropy.io.limits import require_bytes, require_channels
from faultropy.io.variables import Variables


def load(path: Path, choose: Chooser) -> list[Channel]:
    """Return the chosen signals."""
    variables = Variables()
    with ZipFile(path) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        require_channels(len(members))
        require_bytes(sum(member.file_size for member in members))
        for member in members:
            name = member.filename.removesuffix(".npy")
            with archive.open(member) as file:
                shape, _, dtype = read_header(file)
                require_bytes(math.prod(shape) * dtype.itemsize)
                if dtype.hasobject:
                    variables.add_other(name, "pickled, which is unsafe to load")
                else:
                    file.seek(0)
                    variables.add(name, np.load(file))
    return variables.signals(choose)
