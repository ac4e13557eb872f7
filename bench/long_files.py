"""Every command's peak memory on an hour at 25.6 kHz, in each format. Needs several GB of disk and memory."""

import json
import re
import shutil
import tempfile
from pathlib import Path

import h5py
import nptdms
import numpy as np
import pyarrow.csv
import pyarrow.parquet
import scipy.io
import soundfile
from commands import SCRIPT, run
from harness import duration, print_table

import faultropy as fp

RATE, MINUTES = 25_600, 60
LVM = b"LabVIEW Measurement,\nSeparator,Comma\n***End_of_Header***,\n\nChannels,1,\n***End_of_Header***,\n"


def simulated(fault, minutes, seed=0):
    minute = fp.simulate_bearing(fault, seconds=60, rate=RATE, seed=seed)
    noise = np.random.default_rng(seed).normal(0, 0.3 * minute.std(), minutes * len(minute))
    return (np.tile(minute, minutes) + noise).round(5)


def save_text(path, header=b"", **columns):
    with path.open("wb") as file:
        file.write(header + ",".join(columns).encode() + b"\n")
        pyarrow.csv.write_csv(pyarrow.table(columns), file, pyarrow.csv.WriteOptions(include_header=False))


def save_hdf5(path, x, header=b"", **options):
    with h5py.File(path, "w", userblock_size=512 if header else 0) as file:
        file.create_dataset("x", data=x, **options)
    with path.open("r+b") as file:
        file.write(header)


def save_tdms(path, x, segment):
    with nptdms.TdmsWriter(path) as writer:
        for part in x.reshape(-1, segment):
            writer.write_segment([nptdms.ChannelObject("group", "x", part)])


def save_json(path, values, opening="", between="\n", closing=""):
    with path.open("w") as file:
        for place, value in enumerate(values):
            file.write((between if place else opening) + value)
        file.write(closing)


def save_spoilt(path, **columns):
    """Spoils one time stamp, since a signal with a missing sample is not diagnosed."""
    save_text(path, **columns)
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.readline()
        file.write(b"x")


def save_uff(path, x):
    axis = f"{0:5}{0:5}{0:5} {'NONE':20} {'NONE':20}"
    node = f" {'NONE':10}{1:10}{1:4}"
    lines = ["    -1", f"    58b{1:6}{2:6}{11:12}{x.nbytes:12}{0:6}{0:6}{0:12}{0:12}", "x", *["NONE"] * 4]
    lines += [f"{1:5}{0:10}{0:5}{0:10}{node}{node}", f"{4:10}{len(x):10}{1:10}{0:13}{1 / RATE:13.6e}{0:13}"]
    lines += [f"{kind:10}{axis}" for kind in (17, 12, 0, 0)]
    with path.open("wb") as file:
        file.writelines(["\n".join([*lines, ""]).encode(), x.data, b"    -1\n"])


def formats(x):
    time = (np.arange(len(x)) / RATE).round(7)
    kept = np.arange(len(x)) % 200_000 != 99_999

    def parquet(**columns):
        return lambda path: pyarrow.parquet.write_table(pyarrow.table(columns), path)

    def by_second(*columns):
        return zip(*(map(np.ndarray.tolist, one.reshape(-1, RATE)) for one in columns), strict=True)

    def array(path):
        save_json(path, (json.dumps(part)[1:-1] for (part,) in by_second(x)), '{"x": [', ", ", "]}")

    def rows(path):
        parts = (json.dumps(list(zip(*part, strict=True)))[1:-1] for part in by_second(time, x))
        save_json(path, parts, '{"columns": ["time", "x"], "data": [', ", ", "]}")

    def records(path):
        pairs = (pair for part in by_second(time, x) for pair in zip(*part, strict=True))
        save_json(path, (f'{{"time": {at}, "x": {value}}}' for at, value in pairs))

    def packets(path, size=256):
        runs = zip(time[::size], x.reshape(-1, size), strict=True)
        save_json(path, (json.dumps({"time": at, "x": run.tolist()}) for at, run in runs))

    return {
        "time.csv": lambda path: save_text(path, time=time, x=x),
        "plain.csv": lambda path: save_text(path, x=x),
        "speed.csv": lambda path: save_text(path, time=time, x=x, rpm=(1797 + np.sin(time)).round(1)),
        "spoilt.csv": lambda path: save_spoilt(path, time=time, x=x),
        "array.json": array,
        "rows.json": rows,
        "records.jsonl": records,
        "packets.jsonl": packets,
        "gaps.parquet": parquet(time=time[kept], x=x[kept]),
        "milliseconds.parquet": parquet(time=time.round(3), x=x),
        "plain.h5": lambda path: save_hdf5(path, x),
        "packed.h5": lambda path: save_hdf5(path, x, compression="lzf"),
        "struct.mat": lambda path: scipy.io.savemat(path, {"run": {"x": x}}),
        "version4.mat": lambda path: scipy.io.savemat(path, {"x": x}, format="4"),
        "version73.mat": lambda path: save_hdf5(path, x[None], b"MATLAB 7.3", compression="gzip"),
        "time.npz": lambda path: np.savez(path, time=time, x=x),
        "a.tdms": lambda path: save_tdms(path, x, RATE),
        "segment.tdms": lambda path: save_tdms(path, x, len(x)),
        "a.uff": lambda path: save_uff(path, x),
        "a.lvm": lambda path: save_text(path, LVM, X_Value=time, x=x),
        "a.wav": lambda path: soundfile.write(path, x / abs(x).max(), RATE, "PCM_24"),
    }


def hour(pattern):
    """Each format is diagnosed, which takes most memory. The first goes through every command."""
    lines = []
    with tempfile.TemporaryDirectory() as name:
        folder, short = Path(name), []
        for seed, fault in enumerate([None] * 10 + ["outer"]):
            np.save(folder / f"{seed}.npy", fp.simulate_bearing(fault, seconds=10, rate=RATE, seed=seed))
            short.append(f"{seed}.npy,{fault or 'normal'}")
        np.save(folder / "healthy.npy", simulated(None, MINUTES, seed=99))

        def manifest(name, *rows):
            (folder / name).write_text("\n".join(["file,label", *rows]))
            return folder / name

        model, known = folder / "model.npz", ["--rate", RATE, "--rpm", 1797]
        run(SCRIPT, "train", manifest("short.csv", *short), *known, "-o", model, repeats=1)
        for place, (file, save) in enumerate(formats(simulated("outer", MINUTES)).items()):
            path, row = folder / "long" / file, f"long/{file},outer"
            both = manifest("both.csv", "healthy.npy,normal", row)
            report = ["--report", folder / "report.html"]
            jobs = {
                "diagnose --model --bearing --report": [path, "--model", model, "--bearing", 6205, *report],
                "diagnose": [path],
                "inspect": [path],
                "features": [path, "-o", folder / "features.csv"],
                "monitor --bearing": [
                    manifest("life.csv", *short[:10], row),
                    "--baseline",
                    10,
                    "--bearing",
                    6205,
                ],
                "train, two hours": [both, "-o", folder / "other.npz"],
                "evaluate, two hours": [both],
            }
            chosen = [
                job for job in list(jobs)[: 1 if place else None] if re.search(pattern, f"{job} {file}")
            ]
            if chosen:
                path.parent.mkdir()
                save(path)
                for job in chosen:
                    stated = known[:2] if file == "speed.csv" else known
                    seconds, megabytes = run(SCRIPT, re.split("[ ,]", job)[0], *jobs[job], *stated, repeats=1)
                    lines.append((f"`{job}`", file, duration(seconds), round(megabytes)))
                shutil.rmtree(path.parent)
    print_table(["Command", "File", "Time", "Peak MB"], lines)
