"""``faultropy diagnose``: a verdict for each recording."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from faultropy.cli import console, options

if TYPE_CHECKING:
    from faultropy.diagnosis.verdicts import Diagnosis


def command(
    files: options.Sources,
    model: Annotated[
        Path | None, typer.Option("--model", "-m", metavar="MODEL", help="A model that train saved.")
    ] = None,
    rpm: options.Rpm = None,
    bearing: options.Bearing = None,
    rate: options.Rate = None,
    channel: options.Channel = None,
    workers: options.Workers = options.ALL_CORES,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Name each recording's fault, with a trained model or from the bearing and its speed."""
    from faultropy.diagnosis.model_diagnosis import diagnose_all
    from faultropy.diagnosis.verdicts import UNUSABLE

    trained = None
    if model is not None:
        from faultropy.diagnosis.model import Model

        trained = Model.load(model)
    runner = console.runner(workers, scheduler)
    results = diagnose_all(
        files, trained, rate=rate, channel=channel, rpm=rpm, bearing=bearing, runner=runner
    )
    notes: list[str] = []
    failures: list[tuple[str, str]] = []
    bearings = {bearing}

    def noted() -> Iterator["Diagnosis"]:
        """Keep only what is printed, so that a large batch does not hold every figure's data."""
        for result in results:
            notes.extend(console.about(result.file, note) for note in (*result.notes, *_conflict(result)))
            bearings.add(result.entry and result.entry.bearing)
            if result.verdict == UNUSABLE:
                failures.append((result.file, result.reason))
            yield result

    if json:
        console.print_json(result.to_dict() for result in noted())
    else:
        _print_table([_row(result, with_model=trained is not None) for result in noted()])
    if rpm is not None and not any(bearings):
        notes.append("--rpm had no effect: the envelope spectrum also needs --bearing")
    for note in notes:
        console.note(f"Note: {note}")
    console.finish(failures)


def _row(result: "Diagnosis", *, with_model: bool) -> dict[str, Any]:
    found = result.envelope
    row: dict[str, Any] = {"file": result.file, "verdict": result.verdict}
    if not with_model:
        return row | {"confidence": found and found.confidence, "reason": result.reason}
    call = found and (f"{found.fault} ({found.confidence})" if found.fault else found.verdict)
    return row | {
        "agree": result.model and f"{result.model.agreement:.0%}",
        "envelope": f"{call} DISAGREES" if result.disagreement else call,
        "reason": f"{result.reason}; envelope: {found.explain()}" if found and found.fault else result.reason,
    }


def _conflict(result: "Diagnosis") -> list[str]:
    if not result.disagreement or result.envelope is None:
        return []
    return [f"the answers disagree: the model says {result.verdict}, the envelope {result.envelope.verdict}"]


def _print_table(rows: list[dict[str, Any]]) -> None:
    headers = [name for name in rows[0] if any(row[name] for row in rows)]
    console.print_table(headers, ([row[name] for name in headers] for row in rows), right=("agree",))
