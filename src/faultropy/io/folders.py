"""Find the files of a folder that may be recordings."""

import glob
import os
import re
from pathlib import Path

from faultropy.errors import InputError

# Only what is surely no recording is passed over. Anything else is read, and reported if it fails.
_JUNK = re.compile(
    r"^(?:\.|~\$|__macosx$|__pycache__$|\$recycle\.bin$|system volume information$|thumbs\.db$)"
    r"|^(?:read_?me|licen[cs]e|changelog|notes)(?:\.txt)?$|\.(?:csv|parquet)\.partial$",
    re.IGNORECASE,
)
_DOCUMENT = re.compile(
    r"\.(?:md|rst|pdf|docx?|pptx?|html?|png|jpe?g|gif|svg|bmp|tiff?|fig|py|pyc|ipynb|m|sh|bat|exe|lnk"
    r"|ini|toml|ya?ml|json|tdms_index)$",
    re.IGNORECASE,
)


def natural_order(path: str) -> str:
    """Return a key that sorts run2 before run10: each number is headed by its length."""
    numbered = re.sub(r"0*(\d+)", lambda number: f"\1{chr(len(number[1]))}{number[1]}", path.casefold())
    return f"{numbered.replace(os.sep, chr(0))}\0\0{path}"


def files_in(folder: Path) -> list[str]:
    """Return the files at any depth, in natural order, but for hidden files and documents."""
    files: list[str] = []
    for parent, folders, names in os.walk(folder, onerror=_refuse, followlinks=True):
        here = Path(parent)
        folders[:] = [name for name in folders if not _JUNK.search(name) and not _loops(here / name)]
        files += [str(here / name) for name in names if not _JUNK.search(name) and not _DOCUMENT.search(name)]
    return sorted(files, key=natural_order)


def files_matching(pattern: str) -> list[str]:
    """Return the paths that a pattern with * or ? matches, in natural order."""
    return sorted(glob.glob(pattern), key=natural_order)  # noqa: PTH207 (Path.glob takes no absolute pattern)


def _loops(folder: Path) -> bool:
    return folder.is_symlink() and any(
        above.resolve().is_relative_to(folder.resolve()) for above in folder.parents
    )


def _refuse(error: OSError) -> None:
    raise InputError(f"{error.filename}: the folder cannot be listed ({error.strerror})")
