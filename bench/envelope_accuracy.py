"""Print the accuracy of envelope diagnosis and of monitoring, as the manual states it.

Usage: python bench/envelope_accuracy.py [DATA] [--workers N], where DATA holds cwru/, hit/ and ims/.
Without DATA only the simulated machines are run.
"""

import argparse
import sys
from collections import Counter
from datetime import datetime
from pathlib import Path

import faultropy as fp
from faultropy.batch.runner import Runner

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from reference.machines import faulty_record, healthy_record

RIGS = {"CWRU": ["cwru/drive_end.csv", "cwru/fan_end_load0.csv"], "HIT": ["hit/manifest.csv"]}
SPEED_ERRORS = (0, -0.03, 0.03)
HEALTHY_RECORDS, FAULTY_RECORDS = 1000, 200
SEVERITIES = (0.25, 0.5, 1.0)
IMS_BASELINE = 48
IMS_FAULTY_FROM = datetime(2004, 2, 16, 6)


def outcome(found, truth):
    if found.fault is None:
        return "no evidence"
    return f"{'right' if found.fault == truth else 'wrong'} {found.confidence}"


def judge_real(task):
    entry, error = task
    samples = entry.read().samples
    found = fp.envelope_diagnosis(
        samples, rate=entry.rate, rpm=entry.rpm * (1 + error), bearing=entry.bearing
    )
    return outcome(found, entry.columns["fault"])


def judge_healthy(seed):
    samples, given = healthy_record(seed)
    return outcome(fp.envelope_diagnosis(samples, **given), None)


def judge_faulty(task):
    fault, samples, given = faulty_record(*task)
    return outcome(fp.envelope_diagnosis(samples, **given), fault)


def show(title, outcomes):
    counts = Counter(outcomes)
    print(f"{title} ({counts.total()}): " + ", ".join(f"{n} {name}" for name, n in sorted(counts.items())))


def run(runner, judge, items):
    return [result.error or result.value for result in runner.map(judge, items)]


def real_rigs(data, runner):
    for rig, manifests in RIGS.items():
        entries = [entry for name in manifests for entry in fp.read_manifest(data / name)]
        for error in SPEED_ERRORS:
            outcomes = run(runner, judge_real, [(entry, error) for entry in entries])
            pairs = [(entry.columns["fault"], one) for entry, one in zip(entries, outcomes, strict=True)]
            show(f"{rig}, speed {error:+.0%}, faults", [one for fault, one in pairs if fault != "normal"])
            for kind in sorted({fault for fault, _ in pairs}) if error == 0 else ["normal"]:
                show(f"  {kind}", [one for fault, one in pairs if fault == kind])


def ims(data, runner):
    common = {"channel": [f"bearing{number}" for number in (1, 2, 3, 4)], "runner": runner}
    baseline = fp.Baseline.learn(data / "ims/manifest.csv", first=IMS_BASELINE, **common)
    trends = baseline.monitor(data / "ims/manifest.csv", bearing="ZA-2115", **common)
    first_onset = min(trend.onset.time for trend in trends if trend.onset)
    for trend in trends:
        print(f"IMS {trend}")
        watched = [one for one in trend.readings if one.state in ("normal", "high")]
        early = [one for one in watched if one.time < first_onset]
        show(f"  before {first_onset}", [f"{one.state}, {one.fault or 'no evidence'}" for one in early])
        late = [one for one in watched if one.time > IMS_FAULTY_FROM]
        show(f"  after {IMS_FAULTY_FROM}", [outcome(one, "outer") for one in late])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--workers", type=int, default=-1)
    arguments = parser.parse_args()
    runner = Runner(arguments.workers)
    if arguments.data:
        real_rigs(arguments.data, runner)
        ims(arguments.data, runner)
    show("Simulated, healthy", run(runner, judge_healthy, range(HEALTHY_RECORDS)))
    for severity in SEVERITIES:
        tasks = [(seed, severity) for seed in range(FAULTY_RECORDS)]
        show(f"Simulated, faults of severity {severity}", run(runner, judge_faulty, tasks))


if __name__ == "__main__":
    main()
