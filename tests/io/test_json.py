"""JSON in the shapes that sensors and scripts write, whole or a window at a time."""

import json
from itertools import pairwise
from operator import mul

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.recordings import read_channels

from faultropy.batch.sources import list_recordings
from faultropy.errors import InputError
from faultropy.io import on_disk, stored_bytes
from faultropy.io.documents.lists import BlockList
from faultropy.io.documents.parser import Indexed, parse
from faultropy.io.reading import read

X, Y, Z = XYZ = np.random.default_rng(0).normal(size=(3, 600)).round(3)
T = np.arange(600) / 2000
AXES = dict(zip("xyz", XYZ.tolist(), strict=True))
ROWS = np.c_[T, XYZ.T].tolist()
STAMPS = [f"2024-03-25T10:00:0{t:.4f}Z" for t in T]
RECORDS = [dict(zip("txyz", row, strict=True)) for row in ROWS]


def json_lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


def packets(size, period=None, **more):
    return [
        {"ts": 1711376999000 + at // size * (period or size / 2)}
        | {k: v[at : at + size] for k, v in AXES.items()}
        | more
        for at in range(0, 600, size)
    ]


def uneven_packets(stamped_last):
    bounds = np.cumsum([0, *[30, 3, 24, 1, 0, 42] * 6]).tolist()
    return [
        {"ts": 1711376999000 + span[stamped_last] / 2, "fs": 2000}
        | {k: v[slice(*span)] for k, v in AXES.items()}
        for span in pairwise(bounds)
    ]


@pytest.fixture(params=["short", "in windows", "on the disk"])
def any_length(request, monkeypatch):
    if request.param != "short":
        monkeypatch.setattr(stored_bytes, "BLOCK_BYTES", 8000)
    if request.param == "on the disk":
        monkeypatch.setattr(on_disk, "HELD_SAMPLES", 200)


pytestmark = pytest.mark.usefixtures("any_length")
DOCUMENTS = {
    "arrays": json.dumps({"rate": 2000} | AXES, indent=1),
    "nested": json.dumps({"meta": {"odr": "2 kHz", "gain": [1, 1, 1]}, "data": AXES}),
    "records": json.dumps(RECORDS),
    "lines": json_lines(RECORDS),
    "settings first": json_lines(
        [{"device": "a", "fs": 2000}, *({k: one[k] for k in "xyz"} for one in RECORDS)]
    ),
    "stamps and objects": json_lines(
        {"time": f"2024-03-25T10:00:0{t:.4f}Z", "ok": True, "acc": {"x": x, "y": y, "z": str(z)}}
        for t, x, y, z in ROWS
    ),
    "rows": json.dumps({"columns": list("txyz"), "data": ROWS}),
    "lines of rows": json_lines([list("txyz"), *ROWS]),
    "listed sensors": json.dumps(
        {"interval_ms": 0.5, "sensors": [{"name": k} for k in "xyz"], "values": XYZ.T.tolist()}
    ),
    "by index": json.dumps({key: dict(enumerate(one[key] for one in RECORDS)) for key in "txyz"}),
    "by time": json.dumps({key: dict(zip(STAMPS, AXES[key], strict=True)) for key in "xyz"}),
    "records by time": json.dumps(
        {stamp: {key: one[key] for key in "xyz"} for stamp, one in zip(STAMPS, RECORDS, strict=True)}
    ),
    "tagged records": json_lines(one | {"tags": ["pump", "north"]} for one in RECORDS),
    "packets with a longer array": json_lines(packets(20, fs=2000, extra=[0.5, -1] * 16)),
    "packets with a shorter array": json_lines(packets(20, fs=2000, extra=[0.5, -1] * 5)),
    "long": json_lines({"t": one["t"], "axis": key, "value": one[key]} for one in RECORDS for key in "xyz"),
    "channels": json.dumps({"channels": [{"name": k, "fs": 2000, "data": v} for k, v in AXES.items()]}),
    "packets": json_lines(packets(20, fs=2000)),
    "packets under a rate": json.dumps({"packets": packets(50), "sample_rate": 2000}),
    "batches of records": json_lines(
        {"device": "a", "batch": RECORDS[at : at + 50]} for at in range(0, 600, 50)
    ),
    "uneven packets": json_lines(uneven_packets(0)),
    "uneven packets, stamped last": json_lines(uneven_packets(1)),
    "a packet for each axis": json_lines(
        {"ts": one["ts"], "fs": 2000, "device": "a", "axis": key, "values": one[key]}
        for one in packets(20)
        for key in "xyz"
    ),
    "brackets in text": json.dumps(
        [one | {"note": 'é\\"],{\\'} for one in RECORDS], ensure_ascii=False, indent=1
    ),
    "run together": "".join(map(json.dumps, RECORDS)),
    "padded by a power cut": json_lines(RECORDS).replace("\n", "\r\n") + "\0" * 900,
    "a cut last packet": json_lines(packets(300, fs=2000)) + json.dumps(AXES)[:-9],
    "a cut last line": json_lines(RECORDS) + '{"t": 0.3, "x',
}


@pytest.mark.parametrize("suffix", [".json", ".txt"])
@pytest.mark.parametrize("name", DOCUMENTS)
def test_json_as_sensors_write_it(tmp_path, name, suffix):
    (path := tmp_path / f"a{suffix}").write_text(DOCUMENTS[name])
    recording = read(path, axes="x,y,z")
    assert (recording.samples.tolist(), recording.rate) == (XYZ.tolist(), 2000)
    assert len(read_channels(path)) == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (DOCUMENTS["arrays"][:-500], "cut short or not JSON"),
        (json_lines(packets(20)), "follow on; give --rate"),
        (json_lines(packets(20, 1000, fs=2000)), "follow on"),
        (json_lines(packets(20, fs=2000)[:10] + packets(20, fs=2000)[15:]), "samples are lost"),
        (json_lines(packets(300, 60_000, fs=2000)), r"several channels match.*record\[1\]"),
        (json.dumps({"channels": 3, "x": XYZ.T.ravel().tolist()}), "one array for 3 channels"),
        ('{"a": 1}', "no time signal"),
        ("[[], []]", "no time signal"),
    ],
    ids=range(8),
)
def test_json_that_is_not_one_signal(tmp_path, text, cause):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "a.json", channel="x")


def test_a_folder_passes_over_json_without_samples(tmp_path):
    texts = {
        "a": DOCUMENTS["arrays"],
        "setup": '{"fs": 2000}',
        "out": json.dumps([{"verdict": "ball"}, *RECORDS]),
    }
    for name, text in texts.items():
        (tmp_path / f"{name}.json").write_text(text)
    assert [entry.path.name for entry in list_recordings(tmp_path)] == ["a.json"]


def test_a_folder_keeps_json_whose_fields_are_named_like_a_results(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"accuracy": 3, "method": "fifo"} | AXES))
    assert len(list_recordings(tmp_path)) == 1


def test_packets_in_different_units_are_not_joined(tmp_path):
    records = packets(50, fs=2000, unit="g")
    records[-1]["unit"] = "mg"
    (tmp_path / "a.jsonl").write_text(json_lines(records))
    with pytest.raises(InputError, match="'unit' changes"):
        read(tmp_path / "a.jsonl", channel="x")


def test_whole_numbers_beside_a_scale_are_counts(tmp_path):
    fields = {"rate": {"value": 3.2, "unit": "kHz"}, "unit": "g", "scale": 0.001}
    (path := tmp_path / "a.json").write_text(json.dumps(fields | {"x": (1000 * X).round().tolist()}))
    recording = read(path)
    assert (recording.rate, recording.unit, "raw counts" in recording.notes[0]) == (3200, None, True)
    np.testing.assert_allclose(read(path, sensitivity="1000 counts/g").samples, X, atol=1e-3)
    path.write_text(json.dumps(fields | {"x": X.tolist()}))
    assert read(path).unit == "g"


def plain(value):
    if isinstance(value, Indexed):
        value = dict(zip(*value, strict=True))
    if isinstance(value, dict):
        return {key: plain(one) for key, one in value.items()}
    return list(map(plain, value)) if isinstance(value, list | BlockList) else value


NUMBERS = st.floats(allow_nan=False) | st.integers(-(10**15), 10**15)


def repeated(items):
    return st.builds(mul, st.lists(items, max_size=3), st.sampled_from([1, 30]))


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.text('a,:"\\[]{} \né')
    | repeated(NUMBERS)
    | repeated(st.lists(NUMBERS, max_size=2)),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('ab"\\],'), inner, max_size=3),
    max_leaves=5,
)


@given(values=st.lists(repeated(VALUES), min_size=1, max_size=3), indent=st.sampled_from([None, 1]))
def test_the_parser_agrees_with_the_standard_one(values, indent):
    text = "\n".join(json.dumps(value, indent=indent, ensure_ascii=False) for value in values)
    found, notes = parse(memoryview(text.encode()))
    assert (plain(found), notes) == (values, ())


@pytest.mark.parametrize("spoilt", ["", "0544", "1 2", "1.2.3", "1]]", "1}", '"1', "+1"])
@pytest.mark.parametrize("row", [0, 300, 599])
def test_a_spoilt_number_is_refused(tmp_path, spoilt, row):
    cells = list(map(str, X))
    cells[row] = spoilt
    (tmp_path / "a.json").write_text('{"x": [\n' + ",\n".join(cells) + "\n]}")
    with pytest.raises(InputError, match=rf"not JSON \(line ({row + 2}|{row + 3}):"):
        read(tmp_path / "a.json")


def test_zero_bytes_among_the_numbers_are_refused(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(AXES).replace(str(Y[300:303].tolist())[1:-1], "\0" * 9))
    with pytest.raises(InputError, match="not JSON"):
        read(tmp_path / "a.json")


@pytest.mark.parametrize("written", ["null", "NaN", '"n/a"', '""', '"ERR"'])
def test_a_missing_number_keeps_its_place(tmp_path, written):
    cells = [f"{value:e}" for value in X]
    cells[400] = written
    (tmp_path / "a.json").write_text(f"[{','.join(cells)}]")
    np.testing.assert_array_equal(read(tmp_path / "a.json").samples, np.where(T[400] == T, np.nan, X))


def test_a_field_that_comes_late_keeps_its_rows(tmp_path):
    (tmp_path / "a.jsonl").write_text(
        json_lines({"x": x} | ({"y": y} if t >= 0.1 else {}) for t, x, y, _ in ROWS)
    )
    np.testing.assert_array_equal(
        read(tmp_path / "a.jsonl", channel="y").samples, np.where(T < 0.1, np.nan, Y)
    )


def test_an_object_of_endless_fields_is_refused(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({f"at {row}": 1 for row in range(100_001)}))
    with pytest.raises(InputError, match="over 100,000 fields"):
        read(tmp_path / "a.json")


@pytest.mark.parametrize("middle", [{"t": T[300], "x": None}, {"t": T[300]}, {"t": T[300], "x": []}])
def test_a_missing_value_in_the_middle_record_leaves_the_ends(tmp_path, middle):
    records = [middle if t == T[300] else {"t": t, "x": x} for t, x, _, _ in ROWS]
    (tmp_path / "a.jsonl").write_text(json_lines(records))
    np.testing.assert_array_equal(read(tmp_path / "a.jsonl").samples, np.where(T[300] == T, np.nan, X))


@pytest.mark.parametrize("nulls", [200, 600])
def test_a_field_of_nulls_keeps_its_position(tmp_path, nulls):
    (tmp_path / "a.json").write_text(
        json.dumps([one | {"x": None} for one in RECORDS[:nulls]] + RECORDS[nulls:])
    )
    assert read(tmp_path / "a.json", channel=2).samples.tolist() == Y.tolist()


def test_a_remark_in_the_middle_leaves_the_first_and_last_packets(tmp_path):
    records = packets(20, fs=2000)
    (tmp_path / "a.jsonl").write_text(json_lines([*records[:15], {"status": "ok"}, *records[15:]]))
    assert read(tmp_path / "a.jsonl", axes="x,y,z").samples.tolist() == XYZ.tolist()


def test_packets_whose_unit_is_null_at_first_are_not_joined(tmp_path):
    records = packets(50, fs=2000, unit="g")
    records[0]["unit"], records[-1]["unit"] = None, "mg"
    (tmp_path / "a.jsonl").write_text(json_lines(records))
    with pytest.raises(InputError, match="'unit' changes"):
        read(tmp_path / "a.jsonl", channel="x")


def test_packets_of_two_kinds_keep_their_own_rates_and_units(tmp_path):
    kinds = (
        ({"fs": 2000, "unit": "g", "acc": one["x"]}, {"fs": 1000, "units": "mm/s", "vel": one["y"][::2]})
        for one in packets(20)
    )
    (path := tmp_path / "a.jsonl").write_text(
        json_lines({"ts": 1711376999000 + 10 * at} | one for at, both in enumerate(kinds) for one in both)
    )
    found = [read(path, channel=name) for name in ("acc", "vel")]
    assert [(one.samples.tolist(), one.rate, one.unit) for one in found] == [
        (X.tolist(), 2000, "g"),
        (Y[::2].tolist(), 1000, "mm/s"),
    ]


def test_an_axis_that_a_packet_lacks_is_missing_in_its_place(tmp_path):
    records = packets(20, fs=2000)
    records[3]["y"] = None
    (tmp_path / "a.jsonl").write_text(json_lines(records))
    expected = np.where(np.arange(600) // 20 == 3, np.nan, Y)
    np.testing.assert_array_equal(read(tmp_path / "a.jsonl", channel="y").samples, expected)


def test_packets_may_begin_with_one_of_many_remarks(tmp_path):
    records = [record for one in packets(20, fs=2000) for record in ({"status": "ok"}, one)]
    (tmp_path / "a.jsonl").write_text(json_lines(records))
    assert read(tmp_path / "a.jsonl", axes="x,y,z").samples.tolist() == XYZ.tolist()


def test_the_count_of_packets_samples_is_never_the_signal(tmp_path):
    records = [{"ts": one["ts"], "fs": 2000, "x": one["x"]} for one in packets(20)]
    records[3]["x"][5] = "broken"
    (tmp_path / "a.jsonl").write_text(json_lines(records))
    with pytest.raises(InputError, match="x is a column without numbers"):
        read(tmp_path / "a.jsonl")


def test_a_field_that_never_has_a_value_is_no_signal(tmp_path):
    (tmp_path / "a.jsonl").write_text(json_lines({"t": t, "alarm": "none", "x": x} for t, x, _, _ in ROWS))
    assert read(tmp_path / "a.jsonl").samples.tolist() == X.tolist()


def test_a_shorter_array_in_each_packet_does_not_borrow_the_rate(tmp_path):
    records = [one | {"vel": one["x"][::2]} for one in packets(20, fs=2000)]
    (path := tmp_path / "a.jsonl").write_text(json_lines(records))
    with pytest.raises(InputError, match="not at 2000 Hz"):
        read(path, channel="vel")
    assert read(path, channel="vel", rate=1000).samples.tolist() == X[::2].tolist()
    path.write_text(json_lines(one | {"vel_fs": 1000} for one in records))
    assert [read(path, channel=name).rate for name in ("x", "vel")] == [2000, 1000]


def test_snapshots_named_by_their_times_keep_those_names(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({stamp[:-1]: X.tolist() for stamp in STAMPS[:9]}))
    assert [one.channel for one in read_channels(tmp_path / "a.json")] == [one[:-1] for one in STAMPS[:9]]
