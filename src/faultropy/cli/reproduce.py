"""``faultropy reproduce``: the papers' tables, printed and recomputed."""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from faultropy.cli import console, options, scores

if TYPE_CHECKING:
    from faultropy.evaluation.reproduction import Comparison, Row

VERSIONS = ("printed", "as published", "leak-free")


def command(
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FOLDER]", help="The CWRU files (97.mat ...); without it they are downloaded."
        ),
    ] = None,
    hit: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="The HIT rig's files, for experiment 3; or 'hit' beside FOLDER."),
    ] = None,
    cache: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Where downloads are kept: ~/.cache/faultropy/cwru.")
    ] = None,
    url: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            envvar="FAULTROPY_CWRU_URL",
            help="A mirror of the Bearing Data Center's files.",
        ),
    ] = None,
    repeats: Annotated[int, typer.Option(metavar="N", min=1, help="Random splits to average over.")] = 10,
    seed: scores.Seed = 0,
    workers: options.Workers = options.ALL_CORES,
    output: scores.Output = None,
    json: options.Json = False,
) -> None:
    """Rerun the two papers' experiments: printed, as published, and leak-free."""
    from faultropy.evaluation.cwru import DATA_CENTER_URL
    from faultropy.evaluation.papers import reproduce

    scores.require_output(output)
    result = reproduce(
        folder,
        hit=hit,
        repeats=repeats,
        seed=seed,
        cache=cache,
        url=url or DATA_CENTER_URL,
        workers=workers,
        progress=console.runner(workers).progress,
    )
    scores.write(output, result)
    if json:
        console.print_json(result)
        return
    console.say(
        f"Accuracy in per cent of windows: mean (min-max, SD) over {console.count(repeats, 'split')}."
    )
    scores.remarks(result.notes)
    for comparison in result.comparisons:
        console.say()
        if comparison.key == "f-scores":
            _show_by_class(comparison)
        else:
            scores.show(
                comparison.title, ["", *VERSIONS], [[row.name, *_cells(row, 2)] for row in comparison.rows]
            )
        scores.remarks(comparison.notes)


def _cells(row: "Row", digits: int) -> list[str]:
    from faultropy.evaluation.results import Accuracy

    return [
        scores.spread(figure) if isinstance(figure, Accuracy) else scores.number(figure, digits)
        for figure in (row.printed, row.as_published, row.leak_free)
    ]


def _show_by_class(comparison: "Comparison") -> None:
    """Print rows named "classifier: class" with a column a class, numbered as in the paper."""
    from faultropy.evaluation.cwru import CLASSES

    lines = []
    for classifier, rows in groupby(comparison.rows, lambda row: row.name.partition(":")[0]):
        versions = zip(VERSIONS, zip(*(_cells(row, 1) for row in rows), strict=True), strict=True)
        lines += [[f"{classifier}, {version}", *cells] for version, cells in versions if set(cells) != {"-"}]
    numbers = [str(number) for number in range(1, len(CLASSES) + 1)]
    scores.show(comparison.title, ["", *numbers], lines)
    scores.remarks(
        ["Classes: " + ", ".join(f"{number}={label}" for number, label in zip(numbers, CLASSES, strict=True))]
    )
