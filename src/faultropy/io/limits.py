"""The sizes past which a file is refused."""

from faultropy.errors import InputError

MAX_BYTES = 16 << 30  # once unpacked, of a file that is not read in place
MAX_LOADED_BYTES = 4 << 30  # of what a library can only load whole
MAX_WORKBOOK_BYTES = 1 << 30  # unpacked
MAX_MANIFEST_BYTES = 256 << 20
MAX_STRING_BYTES = 256 << 20  # of one value in JSON
MAX_SAMPLES = MAX_LOADED_BYTES // 8  # of one channel, in memory at once
MAX_CHANNELS = 10_000
MAX_FIELDS = 100_000  # of one object in JSON, unless they number rows

_WAY_OUT = "split it, or save it as .npy or WAV, which the commands read in pieces"


def require_bytes(size: int, limit: int = MAX_BYTES, way_out: str = _WAY_OUT) -> None:
    """Refuse contents of more than `limit` bytes."""
    if size > limit:
        raise InputError(
            f"its contents take {size >> 20:,} MiB, and the limit is {limit >> 20:,} MiB; {way_out}"
        )


def require_samples(count: int) -> None:
    """Refuse to hold too long a channel in memory."""
    if count > MAX_SAMPLES:
        raise InputError(f"it has {count:,} samples, and the limit is {MAX_SAMPLES:,} at once; {_WAY_OUT}")


def require_channels(count: int) -> None:
    """Refuse a file of too many columns or variables."""
    if count > MAX_CHANNELS:
        raise InputError(f"it has over {MAX_CHANNELS:,} columns or variables; save the signal on its own")


def require_complete(found: int, declared: float, what: str) -> None:
    """Refuse a file that holds less than its header declares."""
    if found < declared:
        raise InputError(f"the file is cut short: it has {found:,} {what} of {declared:,.0f}")
