"""Known signals in random mixes of titles, headings, separators, decimal marks, clocks and units.

FAULTROPY_RANDOM_TABLES sets the seeds, as 10000 or 10000:12000; run it with -s to see the counts.
"""

import os
import random
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from reference.recordings import read_channels

from faultropy.errors import InputError

RATES = [100, 400, 800, 1000, 1024, 2000, 2048, 3200, 5000, 12_000, 12_800, 20_000, 25_600, 48_000, 51_200]
NAMES = [
    ["x", "y", "z", "ref"],
    ["Az", "Ay", "Ax", "Aw"],
    ["CH1", "CH2", "CH3", "CH4"],
    ["Drive end", "Fan end", "Base", "Pump"],
    ["Lager_1", "Lager_2", "Lager_3", "Lager_4"],
    ["acc_x", "acc_y", "acc_z", "acc_r"],
]
UNITS = {"g": ("g", 1), "mg": ("g", 1e-3), "m/s^2": ("m/s2", 1), "m/s²": ("m/s2", 1), "mm/s": ("mm/s", 1)}
TITLES = [
    "Vibration survey",
    "Rig 4",
    "Operator{d}J. Smith",
    "Date{d}2024-03-25",
    "Start time: 14:30:00",
    "Serial{d}10442",
    "Range{d}16{d}g",
    "Firmware: 2.1.7",
    "Sensor{d}PCB 352C33",
    "Low pass: 500 Hz",
    "Channels: 3",
    "",
    "----------",
    "Event{d}Time{d}Comment\n1{d}0{d}started\n2{d}5{d}stopped\n",
    "Gain{d}Offset\n2{d}0\n",
]
RATE_TITLES = [
    "Sample rate: {hz} Hz",
    "Sampling frequency = {khz} kHz",
    "Sample Rate: {khz} [kHz]",
    "Sample rate (kHz){d}{khz}",
    "fs{d}{hz}",
    "SampleRate{d} {hz}{d}Hz",
    "Sample interval (us){d}{us}",
    "Rate: {khz} kS/s",
]
FOOTERS = ["", "", "", "\n", "End of data\n", "# stopped\n", "\nMean{d}0\n"]
START = datetime(2024, 3, 25, 23, 59, 59, 900_000)
# The headings of each kind of clock, how it writes a time, and whether it alone gives the rate.
CLOCKS = {
    "none": ([], None, False),
    "counter": (["n", "Index", "Sample"], None, False),
    "seconds": (["t", "time", "Time (s)", "Zeit [s]", "time_s"], lambda t: f"{t:.9f}", True),
    "rounded": (["Time (s)", "t"], lambda t: f"{t:.6f}", True),
    "exponent": (["Time", "time [sec]"], lambda t: f"{t - 0.01:.7e}", True),
    "ms": (["Time (ms)", "t_ms", "Time (millisec)", "time [msec]"], lambda t: f"{1e3 * t:.6f}", True),
    "bare ms": (["time", "t"], lambda t: f"{1e3 * t:.6f}", False),
    "us": (["Time (us)", "micros", "timestamp_us", "t [µs]"], lambda t: f"{1.2e9 + 1e6 * t:.0f}", True),
    "uptime": (["time"], lambda t: f"{1.2e9 + 1e6 * t:.0f}", False),
    "unix": (["timestamp", "time"], lambda t: f"{1711376999 + t:.6f}", True),
    "unix ns": (["timestamp"], lambda t: f"{1711376999 * 10**9 + round(1e9 * t)}", True),
    "iso": (
        ["timestamp", "Date"],
        lambda t: (START + timedelta(seconds=t)).isoformat("T", "microseconds"),
        True,
    ),
    "local": (["Time"], lambda t: (START + timedelta(seconds=t)).strftime("%d/%m/%Y %H:%M:%S.%f"), True),
}

# Seeds of rare mixes
HARD = [
    730293,
    736795,
    738499,
    739498,
    810343,
    818890,
    914973,
    926089,
    926788,
    1059034,
    2045180,
    3004859,
    4008260,
    4015367,
    4025880,
]


@dataclass
class Truth:
    text: str
    signals: np.ndarray
    names: list | None
    rate: float
    unit: str | None
    lost: list
    ambiguous: bool


def random_table(rng):
    rate, count, length = rng.choice(RATES), rng.randint(1, 4), rng.randint(150, 400)
    delimiter, clock = rng.choice(",,;\t |"), rng.choice(list(CLOCKS))
    decimal = rng.choice(".,") if delimiter != "," or rng.random() < 0.15 else "."
    headings, stamp, timed = CLOCKS[clock]
    style = rng.choice(["plain"] * 4 + ["none", "comment", "keyword", "units row", "settings rows", "long"])
    digits, scale = rng.choice([(0, 3000), (2, 1), (3, 1), (3, 40), (5, 0.1), (6, 3)])
    signals = np.random.default_rng(rng.getrandbits(32)).normal(
        rng.choice([0, 0, scale]), scale, (count, length)
    )
    signals[:, : rng.choice([0] * 7 + [length * 3 // 4])] = 0  # a machine that starts late
    signals = signals.round(digits) + 0.0
    form = rng.choice([f"%.{digits}f", "%.12g"])
    names, unit = rng.choice(NAMES)[:count], rng.choice([None, None, *UNITS]) if style != "none" else None
    lost = [rng.randrange(5, length - 5)] if (timed or clock == "counter") and rng.random() < 0.15 else []

    quoted = decimal == delimiter and rng.random() < 0.7
    write = (lambda text: f'"{text}"' if "," in text else text) if quoted else str

    def number(text):
        return write(text.replace(".", decimal))

    def time_cells(row):
        return [] if clock == "none" else [number(stamp(row / rate)) if stamp else str(row)]

    if delimiter == " ":
        names = [name.replace(" ", "_") for name in names]
    head = [rng.choice(headings)] if headings else []
    shown = [f"{name} ({unit})" if unit else name for name in names]
    kept = [row for row in range(length) if row not in lost]
    rows = [[*time_cells(row), *(number(form % x) for x in signals[:, row])] for row in kept]
    if style == "long" and clock != "counter":
        turns = [(row, axis) for row in kept for axis in range(count)]
        if rng.random() < 0.4:
            turns.sort(key=lambda turn: turn[1])
        rows = [[*time_cells(row), names[axis], number(form % signals[axis, row])] for row, axis in turns]
        top = [[*head, rng.choice(["sensor", "axis", "name"]), f"value ({unit})" if unit else "value"]]
        names = names if count > 1 else ["value"]
    elif style == "units row" and unit:
        top = [[*head, *names], ["-"] * len(head) + [unit] * count]
    elif style == "settings rows":
        top = [[*head, *shown], ["Coupling"] * len(head) + ["AC"] * count][: 1 + (count > 1)]
    else:
        top = [] if style == "none" else [["#Columns:"] * (style == "keyword") + head + shown]
    trailing = delimiter * (delimiter in ",;\t" and rng.random() < 0.15)
    lines = [delimiter.join(row) + trailing for row in (*top, *rows)]
    if style == "comment":
        lines[0] = f"# {lines[0]}"

    titles = [title.format(d=delimiter) for title in rng.sample(TITLES, rng.choice([0, 0, 1, 2, 5]))]
    if style == "none":  # With no headings after it, another table's rows would be samples to anyone.
        titles = [title for title in titles if "\n" not in title]
    untold = not timed or (style == "none" and clock in ("ms", "us"))
    unstated = clock == "bare ms" and rng.random() < 0.5
    if (untold and not unstated) or rng.random() < 0.3:
        values = {"hz": rate, "khz": number(f"{rate / 1000:g}"), "us": number(f"{1e6 / rate:.8g}")}
        titles.insert(rng.randint(0, len(titles)), rng.choice(RATE_TITLES).format(d=delimiter, **values))
    text = "".join(f"{line}\n" for line in (*titles, *lines)) + rng.choice(FOOTERS).format(d=delimiter)

    name, gain = UNITS.get(unit, (None, 1))
    lone = count == 1 and clock == "none" and style == "none"
    ambiguous = unstated or (decimal == "," and ((delimiter == "," and not quoted) or lone))
    return Truth(text, signals * gain, names if style != "none" else None, rate, name, lost, ambiguous)


def judge(path, truth):
    try:
        found = read_channels(path)
    except InputError as error:
        return "crashed" if error.__cause__ else "refused"
    if [one.samples.shape for one in found] != [signal.shape for signal in truth.signals]:
        return "misread"
    for place, (one, signal) in enumerate(zip(found, truth.signals, strict=True)):
        right = np.allclose(np.delete(one.samples, truth.lost), np.delete(signal, truth.lost), 1e-12, 0)
        named = truth.names is None or truth.names[place] in one.channel
        if not (right and named and one.unit == truth.unit and one.rate in (truth.rate, None)):
            return "misread"
    return "read" if all(one.rate for one in found) else "refused"


def test_a_random_table_is_read_exactly_or_refused(tmp_path):
    counts, wrong = Counter(), []
    for seed in (*range(*map(int, os.environ.get("FAULTROPY_RANDOM_TABLES", "300").split(":"))), *HARD):
        rng = random.Random(seed)
        truth, path = random_table(rng), tmp_path / f"{seed}.csv"
        encoding, newline = rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16"]), rng.choice(["\n", "\r\n"])
        path.write_text(truth.text, encoding, newline=newline)
        outcome = judge(path, truth)
        counts["ambiguous" if truth.ambiguous else "clear", outcome] += 1
        wrong += [seed] * (outcome in ("misread", "crashed"))
    print(sorted(counts.items()))
    assert not wrong
    assert counts["clear", "read"] >= 0.95 * (counts["clear", "read"] + counts["clear", "refused"])
