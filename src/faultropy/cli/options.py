"""Options that several commands share. Use as ``rate: options.Rate = None``."""

import math
from pathlib import Path
from typing import Annotated

import typer

ALL_CORES = -1


def _above_zero(value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise typer.BadParameter("it must be a number above 0")
    return value


def positive_option(name: str, metavar: str, help: str) -> object:
    """Return an option that takes a finite number above zero."""
    return typer.Option(name, metavar=metavar, help=help, callback=_above_zero)


Sources = Annotated[list[Path], typer.Argument(metavar="FILES...", help="Recordings, manifests or folders.")]
Rate = Annotated[
    float | None,
    positive_option("--rate", "HZ", "The recordings' sampling rate; overrides file and manifest."),
]
Rpm = Annotated[
    float | None, positive_option("--rpm", "N", "The shaft's speed; overrides file and manifest.")
]
Channel = Annotated[
    str | None,
    typer.Option(
        "--channel", metavar="NAME", help="A channel's name, a unique part of it, or its position from 0."
    ),
]
Bearing = Annotated[
    str | None,
    typer.Option(
        "--bearing",
        metavar="NAME",
        help="A name such as 6205, 'balls=9 diameter=7.94 pitch=39.04', or 'outer=3.58 inner=5.42'.",
    ),
]
Window = Annotated[int, typer.Option("--window", metavar="N", min=2, help="Samples in a window.")]
Overlap = Annotated[
    float,
    typer.Option("--overlap", metavar="SHARE", help="The share of a window that the next repeats, under 1."),
]
Workers = Annotated[int, typer.Option("--workers", metavar="N", help="Cores to use; -1 is all.")]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Work on the Dask cluster at this address."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
Report = Annotated[
    Path | None, typer.Option("--report", metavar="FILE.html", help="Write the evidence as one offline page.")
]
