"""Reading, diagnosing and the command line, from end to end. Needs a POSIX system."""

import os
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.csv
import scipy.fft
import scipy.io
import soundfile
from harness import DATA, Case, Peer, compare, duration, figure, print_table

import faultropy as fp

RATE = 12_000
FAULTS = (None, "inner", "outer", "ball")
SCRIPT = str(Path(sys.executable).with_name("faultropy"))
# A child starts out with its parent's peak memory, so a small go-between starts it and reports.
GO_BETWEEN = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def run(*arguments, repeats=3):
    """The least seconds and megabytes of a program's runs. The memory is its largest process's."""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    command = [sys.executable, "-S", "-c", GO_BETWEEN, *map(str, arguments)]
    finished = (
        subprocess.run(command, env=environment, capture_output=True, text=True) for _ in range(repeats)
    )
    measured = []
    for process in finished:
        if process.returncode:
            raise RuntimeError(process.stderr)
        measured.append([float(value) for value in process.stdout.split()])
    return np.min(measured, axis=0)


def recordings(folder, count, seconds=1, faults=FAULTS):
    """Write simulated recordings, and return their manifest."""
    folder.mkdir()
    sources = [
        fp.simulate_bearing(faults[i % len(faults)], seconds=seconds, rate=RATE, seed=i) for i in range(40)
    ]
    rng, lines = np.random.default_rng(0), ["file,label,rate,rpm"]
    for i in range(count):
        source = sources[i % 40]
        np.save(
            folder / f"{i}.npy", (source + 0.3 * source.std() * rng.normal(size=source.size)).astype("f4")
        )
        lines.append(f"{i}.npy,{faults[i % len(faults)] or 'normal'},{RATE},1797")
    (folder / "manifest.csv").write_text("\n".join(lines))
    return folder / "manifest.csv"


def read_cases(folder):
    for rows in (12_000, 120_000, 1_700_000):
        x = np.random.default_rng(0).normal(size=(2, rows))
        path = folder / f"{rows}.csv"
        pyarrow.csv.write_csv(pyarrow.table({"time": np.arange(rows) / RATE, "x": x[0], "y": x[1]}), path)
        bare = partial(pyarrow.csv.read_csv, path, pyarrow.csv.ReadOptions(use_threads=False))
        job = f"read, CSV of {figure(path.stat().st_size / 1e6)} MB"
        contender = Peer("pyarrow", lambda bare=bare: bare()["x"].to_numpy())
        yield Case(job, lambda path=path: fp.read(path, channel="x").samples, [contender])
        np.save(path.with_suffix(".npy"), x[0])
        scipy.io.savemat(path.with_suffix(".mat"), {"x": x[0]})
        soundfile.write(path.with_suffix(".wav"), x[0] / 10, RATE, "PCM_24")
        libraries = {
            ".npy": ("NumPy", np.load),
            ".mat": ("SciPy", lambda path: scipy.io.loadmat(path)["x"]),
            ".wav": ("soundfile", lambda path: soundfile.read(path)[0]),
        }
        for suffix, (name, load) in libraries.items():
            file = path.with_suffix(suffix)
            job = f"read, {suffix} of {rows:,} samples"
            yield Case(job, lambda file=file: fp.read(file).samples, [Peer(name, partial(load, file))])


def diagnosis_cases():
    training = {
        fault or "normal": fp.simulate_bearing(fault, seconds=10, rate=RATE, seed=0) for fault in FAULTS
    }
    model = fp.Model.train(training, rate=RATE)
    for seconds in (1, 10, 100):
        x = fp.simulate_bearing("inner", seconds=seconds, rate=RATE, seed=1)
        windows = x[: len(x) // 2048 * 2048].reshape(-1, 2048)
        jobs = {
            "envelope_diagnosis": partial(fp.envelope_diagnosis, x, rate=RATE, rpm=1797, bearing="6205"),
            "Model.diagnose": partial(model.diagnose, x, rate=RATE),
            "BandSpectrum": partial(fp.BandSpectrum().transform, windows),
            "MultiscaleEntropy, MPE": partial(fp.MultiscaleEntropy(m=6).transform, windows),
            "HierarchicalEntropy, HFE": partial(fp.HierarchicalEntropy(r=0.15).transform, windows),
            "sliding_entropy, sample, step 512": partial(fp.sliding_entropy, x, "sample", 2048, 512),
            "simulate_bearing": partial(fp.simulate_bearing, "inner", seconds=seconds, rate=RATE),
        }
        for name, job in jobs.items():
            yield Case(f"{name}, {seconds} s", job, [Peer("rfft", partial(scipy.fft.rfft, x), agrees=False)])


def reading(pattern):
    with tempfile.TemporaryDirectory() as folder:
        compare(read_cases(Path(folder)), pattern)


def diagnosis(pattern):
    compare(diagnosis_cases(), pattern)


def command_lines(folder):
    """Each command on 20, 200 and 2,000 recordings of one second, and those that take no such input."""
    model, one = folder / "model.npz", ["--rate", RATE, folder / "20" / "1.npy"]
    run(SCRIPT, "train", recordings(folder / "20", 20), "-o", model, repeats=1)
    first_entropy = "import faultropy; faultropy.sample_entropy([1, 2] * 9)"
    yield "import faultropy, and an entropy", [sys.executable, "-c", first_entropy]
    yield "--help", [SCRIPT, "--help"]
    yield "demo", [SCRIPT, "demo"]
    yield "diagnose --model, one .npy", [SCRIPT, "diagnose", "--model", model, *one]
    yield "diagnose --bearing, one .npy", [SCRIPT, "diagnose", "--bearing", 6205, "--rpm", 1797, *one]
    if DATA:
        mat = [DATA / "cwru" / "106.mat", "--rate", RATE, "--channel", "DE"]
        yield "diagnose --model, one .mat", [SCRIPT, "diagnose", "--model", model, *mat]
        yield "reproduce", [SCRIPT, "reproduce", DATA / "cwru"]
    for count in (20, 200, 2000):
        data = folder / "20" / "manifest.csv" if count == 20 else recordings(folder / str(count), count)
        healthy = recordings(folder / f"healthy{count}", count, faults=(None,))
        both = ["diagnose", data, "--model", model, "--bearing", 6205]
        for name, arguments in {
            "inspect": ["inspect", data],
            "features": ["features", data, "-o", folder / "features.csv"],
            "train": ["train", data, "-o", folder / "other.npz"],
            "diagnose --model": ["diagnose", data, "--model", model],
            "diagnose --model --bearing": both,
            "diagnose --model --bearing --report": [*both, "--report", folder / "report.html"],
            "monitor": ["monitor", healthy, "--baseline", 10, "--bearing", 6205],
            "evaluate": ["evaluate", data],
        }.items():
            yield f"{name}, {count:,} files", [SCRIPT, *arguments]


def commands(pattern):
    numpy_seconds = run(sys.executable, "-c", "import numpy", repeats=20)[0]
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        for name, arguments in command_lines(Path(folder)):
            if re.search(pattern, name):
                start = time.perf_counter()
                measured = run(*arguments, repeats=1)
                if repeats := min(10, int(2 / (time.perf_counter() - start))):
                    measured = np.minimum(measured, run(*arguments, repeats=repeats))
                seconds, megabytes = measured
                lines.append(
                    (f"`{name}`", duration(seconds), f"{figure(seconds / numpy_seconds)}x", round(megabytes))
                )
    print_table(["Command", "Time", "Over `import numpy`", "Peak MB"], lines)


def batches(_):
    """`features` on one and two cores, and its memory at ten times the files."""
    lines = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for count, seconds, suffix in ((2000, 10, "parquet"), (2000, 1, "csv"), (20_000, 1, "csv")):
            data = recordings(folder / f"{count}-{seconds}", count, seconds)
            command = [SCRIPT, "features", data, "-o", folder / f"features.{suffix}", "--workers"]
            (one, _), (two, megabytes) = (run(*command, n, repeats=2 if count == 2000 else 1) for n in (1, 2))
            job = f"{count:,} files of {seconds} s, to {suffix}"
            lines.append((job, duration(one), duration(two), f"{figure(one / two)}x", round(megabytes)))
    print_table(["`features` of", "One core", "Two", "Gain", "Peak MB"], lines)
