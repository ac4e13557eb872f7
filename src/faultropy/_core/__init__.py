"""The compiled kernels, in the build that suits this processor.

Each kernel is one source compiled into a folder for every CPU level. Adding one of those folders to
the package's path makes `import` and `cimport` alike find that level's modules.
"""

import os

from faultropy._core.cpu import highest_level

LEVELS = ("baseline", "avx2", "avx512")


def _folder(level: str) -> str:
    return f"{__path__[0]}{os.sep}{level}"


def usable_levels() -> list[str]:
    """Return the levels that were built and that this processor runs, lowest first."""
    return [level for level in LEVELS[: highest_level() + 1] if os.access(_folder(level), os.F_OK)]


def _pick_level() -> str:
    ceiling = os.environ.get("FAULTROPY_CPU", "").lower() or LEVELS[-1]
    if ceiling not in LEVELS:
        raise ImportError(f"FAULTROPY_CPU must be one of {', '.join(LEVELS)}, not {ceiling!r}")
    return usable_levels()[: LEVELS.index(ceiling) + 1][-1]


_LEVEL = _pick_level()
__path__.append(_folder(_LEVEL))


def cpu_level() -> str:
    """Return the instruction set that the kernels use: "baseline", "avx2" or "avx512".

    The environment variable ``FAULTROPY_CPU`` can lower it before the first import, but never raise it.
    """
    return _LEVEL
