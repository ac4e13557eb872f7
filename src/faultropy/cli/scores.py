"""What ``evaluate`` and ``reproduce`` share: how their figures are printed and saved."""

import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from faultropy.cli import console
from faultropy.errors import InputError

if TYPE_CHECKING:
    from faultropy.evaluation.reproduction import Reproduction
    from faultropy.evaluation.results import Accuracy, Evaluation

REMARK_WIDTH = 100

Seed = Annotated[int, typer.Option("--seed", metavar="N", help="Fixes everything that is drawn at random.")]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Also save the results as .csv, .parquet or .json."),
]


def require_output(path: Path | None, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before the work, an output that could not be written."""
    from faultropy.io.atomic import require_writable

    if path is not None:
        if path.suffix.lower() not in (".csv", ".parquet", ".json"):
            raise InputError(f"cannot write {path}: its name must end in .csv, .parquet or .json")
        require_writable(path, inputs)


def write(path: Path | None, result: "Evaluation | Reproduction") -> None:
    """Save all of `result` as JSON, or its table."""
    import json

    from faultropy.io.atomic import replacing
    from faultropy.io.output import write_table

    if path is not None and path.suffix.lower() == ".json":
        with replacing(path) as temporary:
            temporary.write_text(json.dumps(result.to_dict(), indent=2) + "\n", encoding="utf-8")
    elif path is not None:
        write_table(path, result.table())


def show(title: str, headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print a table of figures, whose first column names the rows, and an empty line."""
    console.print_table(headers, rows, title=title, right=headers[1:])
    console.say()


def remarks(notes: Iterable[str]) -> None:
    """Print notes with the results, since the figures must not travel without them."""
    for note in notes:
        console.say(textwrap.fill(note, REMARK_WIDTH, subsequent_indent="  ", break_on_hyphens=False))


def number(value: float | None, digits: int = 1) -> str:
    """Return a figure, or a dash for none."""
    return "-" if value is None else f"{value:.{digits}f}"


def spread(accuracy: "Accuracy") -> str:
    """Return "mean (min-max, SD)", or the one figure of a single split."""
    if accuracy.sd is None:
        return f"{accuracy.mean:.1f}"
    return f"{accuracy.mean:.1f} ({accuracy.min:5.1f}-{accuracy.max:5.1f}, {accuracy.sd:4.1f})"
