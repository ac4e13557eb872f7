"""What each binary or structured format states, and whom it belongs to."""

import json
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import h5py
import nptdms
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import pyuff
import scipy.sparse
import soundfile
from reference.recordings import read_channels
from scipy.io import savemat

from faultropy.errors import InputError
from faultropy.io.reading import read

X, Y, Z = XYZ = np.random.default_rng(0).normal(size=(3, 600)).round(3)
T = np.arange(600) / 2000


def described(path, *names):
    return [tuple(getattr(one, name) for name in names or ("channel", "rate")) for one in read_channels(path)]


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"a": {"x": X, "fs": 500, "rpm": 900}, "b": {"x": Y, "fs": 200}}, [(500, 900), (200, None)]),
        ({"a": {"t": T, "x": X}, "b": {"x": Y}}, [(2000, None), (None, None)]),
        ({"X098_DE": X, "X099_DE": Y, "X099RPM": 900, "fs": 500}, [(500, None), (500, 900)]),
        ({"acc": X, "gyro": Y, "acc_fs": 500}, [(500, None), (None, None)]),
        ({"setup": {"fs": 500, "rpm": 900}, "a": {"x": X}, "b": {"x": Y}}, [(500, 900), (500, 900)]),
        ({"out": {"time": T, "signals": {"values": X}}}, [(2000, None)]),
        ({"x": X, "dt": 0.5, "dt_unit": "ms"}, [(2000, None)]),
        ({"x": X, "t": 1000 * T, "time_unit": "ms"}, [(2000, None)]),
        ({"x": X, "fs": "2 kHz"}, [(2000, None)]),
        ({"x": X, "angle": T}, [(None, None)]),
    ],
)
def test_a_rate_or_a_speed_belongs_to_its_own_signals(tmp_path, variables, expected):
    savemat(tmp_path / "a.mat", variables)
    assert described(tmp_path / "a.mat", "rate", "rpm") == expected


def save_matlab_73(path, version="7.3"):
    """Write a cell array, a struct array and a sparse matrix as MATLAB does."""
    with h5py.File(path, "w", userblock_size=512) as file:

        def held(value):
            text = isinstance(value, str)
            data = np.atleast_2d(np.uint16(list(map(ord, value))) if text else value).T
            dataset = file.create_dataset(f"#refs#/{len(file.require_group('#refs#'))}", data=data)
            dataset.attrs["MATLAB_class"] = np.bytes_("char" if text else "double")
            return dataset.ref

        def references(name, values):
            return file.create_dataset(name, data=np.array(values, h5py.ref_dtype).T, dtype=h5py.ref_dtype)

        references("c", [[held(X), held(Y)], [held(Z), held(-X)]]).attrs["MATLAB_class"] = np.bytes_("cell")
        for field, values in {"name": ("DE", "FE"), "x": (X, Y), "fs": (500.0, 200.0)}.items():
            references(f"s/{field}", [list(map(held, values))])
        file["s"].attrs["MATLAB_class"] = np.bytes_("struct")
        file["z/ir"], file["z/data"], file["z/jc"] = np.arange(600) % 7, X, [0, 600]
        file["z"].attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=600)
    with path.open("r+b") as file:
        file.write(f"MATLAB {version} MAT-file, HDF5 schema 1.00".ljust(124).encode() + b"\0\2IM")


@pytest.mark.parametrize("version", ["7.3", "7.0"])
def test_matlab_73_gives_what_version_7_does(tmp_path, version):
    cells = np.empty((2, 2), object)
    cells[0, 0], cells[0, 1], cells[1, 0], cells[1, 1] = X, Y, Z, -X
    structs = np.array([("DE", X, 500.0), ("FE", Y, 200.0)], [("name", "O"), ("x", "O"), ("fs", "O")])
    savemat(tmp_path / "old.mat", {"c": cells, "s": structs, "z": scipy.sparse.csc_array(X[:, None])})
    save_matlab_73(tmp_path / "new.mat", version)
    old, new = (read_channels(tmp_path / name) for name in ("old.mat", "new.mat"))
    expected = [*((f"c[{place}]", None) for place in range(4)), ("s.DE.x", 500), ("s.FE.x", 200)]
    assert [(one.channel, one.rate) for one in old] == [(one.channel, one.rate) for one in new] == expected
    np.testing.assert_array_equal([one.samples for one in old], [one.samples for one in new])


def test_hdf5_attributes_keep_their_units(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["a/x"], file["b/x"], file["b/t"], file["c/x"] = X, Y, 1000 * T, Z
        file.create_dataset("a/fs", data=25.6).attrs["units"] = "kHz"
        file["b/t"].attrs["units"] = "milliseconds since 2024-03-25"
    assert described(tmp_path / "a.h5") == [("a/x", 25_600), ("b/x", 2000), ("c/x", None)]


def save_tdms(path, *channels, segments=1):
    with nptdms.TdmsWriter(path) as writer:
        for _ in range(segments):
            writer.write_segment([nptdms.ChannelObject(*channel) for channel in channels])
    return path


@pytest.mark.parametrize("groups", ["gg", "gh"])
@pytest.mark.parametrize(("unit", "rate"), [("s", 20), ("ms", 20_000), ("rev", None)])
def test_a_tdms_increment_has_a_unit_and_one_channel(tmp_path, groups, unit, rate):
    timed = {"wf_increment": 0.05, "wf_xunit_string": unit}
    path = save_tdms(tmp_path / "a.tdms", (groups[0], "a", X, timed), (groups[1], "b", Y, {}))
    assert described(path, "rate") == [(rate,), (None,)]


def test_what_nptdms_warns_of_becomes_a_note(tmp_path):
    scale = {"NI_Scaling_Status": "unscaled", "NI_Number_Of_Scales": 1, "NI_Scale[0]_Scale_Type": "Odd"}
    path = save_tdms(tmp_path / "a.tdms", ("g", "a", X, scale | {"unit_string": "g"}), ("g", "b", Y, {}))
    raw, other = read_channels(path)
    assert (raw.unit, other.notes) == (None, ())
    assert "Odd" in raw.notes[0]
    assert "raw counts" in raw.notes[1]


def test_a_cut_tdms_file_gives_what_it_holds(tmp_path):
    path = save_tdms(tmp_path / "a.tdms", ("g", "a", X, {}), segments=3)
    path.write_bytes(path.read_bytes()[:-800])
    recording = read(path)
    np.testing.assert_array_equal(recording.samples, np.tile(X, 3)[:1700])
    assert "incomplete" in recording.notes[0]


def save_uff(path, *changes):
    record = {"type": 58, "func_type": 1, "rsp_node": 1, "rsp_dir": 1, "ref_node": 1, "ref_dir": 1, "x": T}
    record |= {"abscissa_spacing": 1, "orddenom_spec_data_type": 0, "ordinate_spec_data_type": 12, "data": X}
    record |= {"abscissa_spec_data_type": 17, "binary": 0, "id1": "Pump"}
    pyuff.UFF(str(path)).write_sets([record | change for change in changes], "add")
    return path


@pytest.mark.parametrize("name", ["a.ufb", "a.dat"])
@pytest.mark.parametrize("binary", [0, 1])
def test_uff_is_known_by_its_contents_and_names_are_unique(tmp_path, name, binary):
    path = save_uff(
        tmp_path / name, {"binary": binary}, {"data": Y, "x": 1000 * T, "abscissa_axis_units_lab": "ms"}
    )
    assert described(path) == [("Pump 1X #0", 2000), ("Pump 1X #1", 2000)]
    np.testing.assert_allclose(read(path, channel="Pump 1X #1").samples, Y)


@pytest.mark.parametrize(
    ("kind", "unit", "cause"), [(20, "", "an order"), (19, "", "a speed"), (0, "rev", "rev")]
)
def test_a_uff_abscissa_must_be_time(tmp_path, kind, unit, cause):
    with pytest.raises(InputError, match=f"abscissa is {cause}, not time"):
        read(save_uff(tmp_path / "a.uff", {"abscissa_spec_data_type": kind, "abscissa_axis_units_lab": unit}))


@pytest.mark.parametrize(
    ("kind", "name"), [("RF64", "a.wav"), ("WAVEX", "a.wav"), ("W64", "a.w64"), ("FLAC", "a.flac")]
)
def test_sound_files_whole_and_cut_in_half(tmp_path, kind, name):
    soundfile.write(path := tmp_path / name, X / 8, 2000, "PCM_24", format=kind)
    np.testing.assert_allclose(read(path).samples, X / 8, atol=1e-6)
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(InputError, match="cut short"):
        read(path)


def segment(names, columns, steps=(5e-4,), start=0.0, declared=600, times=None):
    rows = zip([""] * len(columns[0]) if times is None else times, *columns, strict=True)
    header = (
        f"Channels\t{len(names)}\nSamples\t{declared}\nTime\t10:00:{start:07.4f}\nX_Dimension\tTime\nX0\t0\n"
    )
    table = "".join("\t".join(map(str, row)) + "\n" for row in [("X_Value", *names, "Comment"), *rows])
    return header + "\t".join(["Delta_X", *map(str, steps)]) + f"\n***End_of_Header***\t\n{table}\t\n"


@pytest.mark.parametrize(
    ("segments", "expected"),
    [
        ([segment("a", [X]), segment("a", [Y], start=0.3)], [("a", 1200, 2000)]),
        ([segment("a", [X], times=T), segment("a", [Y], times=T + 0.3)], [("a", 1200, 2000)]),
        ([segment("a", [X]), segment("b", [Y], start=0.3)], [("a", 600, 2000), ("b", 600, 2000)]),
        ([segment("a", [X]), segment("a", [Y], start=9)], [(f"segment {n}/a", 600, 2000) for n in (1, 2)]),
        (
            [segment("a", [X]), segment("a", [Y], [1e-3], 0.3)],
            [("segment 1/a", 600, 2000), ("segment 2/a", 600, 1000)],
        ),
        ([segment("ab", [X, Y], (5e-4, 1e-3), times=T)], [("a", 600, 2000), ("b", 600, 1000)]),
        (
            [segment("ab", [X, [*Y[:300], *[""] * 300]], (5e-4, 1e-3), declared=300)],
            [("a", 600, 2000), ("b", 300, 1000)],
        ),
        ([segment("a", [X], [5e-5], declared=6000, times=T)], [("a", 600, 2000)]),
        ([segment("a", [X], [1])], [("a", 600, None)]),
    ],
)
def test_lvm_segments_are_joined_only_where_they_follow_on(tmp_path, segments, expected):
    (tmp_path / "a.lvm").write_text("LabVIEW Measurement\t\n***End_of_Header***\t\n\t\n" + "".join(segments))
    assert [
        (one.channel, len(one.samples), one.rate) for one in read_channels(tmp_path / "a.lvm")
    ] == expected


def test_an_lvm_file_with_too_few_rows_is_refused(tmp_path):
    (tmp_path / "a.lvm").write_text(
        "LabVIEW Measurement\n***End_of_Header***\n" + segment("a", [X], declared=900)
    )
    with pytest.raises(InputError, match="cut short"):
        read(tmp_path / "a.lvm")


@pytest.mark.parametrize("kind", [pa.string(), pa.dictionary(pa.int8(), pa.string())])
def test_a_long_parquet_table(tmp_path, kind):
    columns = {"t": T.repeat(3), "axis": pa.array(list("xyz") * 600).cast(kind), "a": XYZ.T.ravel()}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    recording = read(tmp_path / "a.parquet", axes="x,y,z")
    assert (recording.samples.tolist(), recording.rate) == (XYZ.tolist(), 2000)


def test_damage_inside_a_parquet_file_does_not_end_the_process(tmp_path):
    """arro3 aborts on a page that refers to a dictionary which never came."""
    pq.write_table(pa.table({"a": X}), path := tmp_path / "a.parquet", compression="none")
    contents = path.read_bytes()
    assert contents[4:6] == b"\x15\x04"  # the type of the first page: a dictionary
    path.write_bytes(contents[:5] + b"\x02" + contents[6:])
    with pytest.raises(InputError, match="damaged"):
        read(path)


def test_what_any_library_warns_of_becomes_a_note_of_that_file(tmp_path, recwarn):
    savemat(sound := tmp_path / "sound.mat", {"a": X})
    (twice := tmp_path / "twice.mat").write_bytes(sound.read_bytes() + sound.read_bytes()[128:])
    with ThreadPoolExecutor(4) as pool:
        notes = [" ".join(one.notes) for one in pool.map(read, [twice, sound] * 8)]
    assert ["Duplicate variable" in note for note in notes] == [True, False] * 8
    assert not recwarn


def long_parquet(path):
    pq.write_table(pa.table({"a": np.tile(X, 100)}), path, compression="none", row_group_size=20_000)
    return path


@pytest.mark.parametrize("executable", [sys.executable, "/opt/pythonservice.exe", None])
def test_parquet_in_threads_and_in_a_program_that_embeds_python(tmp_path, monkeypatch, executable):
    monkeypatch.setattr(sys, "executable", executable)
    with ThreadPoolExecutor(3) as pool:
        for recording in pool.map(read, [long_parquet(tmp_path / "a.parquet")] * 3):
            assert np.array_equal(recording.samples, np.tile(X, 100))


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGCHLD")
def test_parquet_that_breaks_off_is_refused_where_exit_codes_are_lost(tmp_path):
    contents = bytearray(long_parquet(path := tmp_path / "a.parquet").read_bytes())
    contents[pq.read_metadata(path).row_group(2).column(0).dictionary_page_offset + 1] = 2
    path.write_bytes(contents)
    before = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        with pytest.raises(InputError, match="damaged"):
            read(path)
    finally:
        signal.signal(signal.SIGCHLD, before)


@pytest.mark.parametrize(
    "variables",
    [
        {"t1": T, "t2": 4 * T, "x1": X, "x2": Y},
        {"de": X, "fe": Y, "t_fe": 4 * T, "t_de": T},
        {"Data1_AI_1": X, "Data1_AI_2": Y, "Data1_time_AI_1": T, "Data1_time_AI_2": 4 * T, "fs": 2000},
    ],
)
def test_a_signal_takes_the_time_that_is_named_like_it(tmp_path, variables):
    savemat(tmp_path / "a.mat", variables)
    assert described(tmp_path / "a.mat", "rate") == [(2000,), (500,)]


def test_times_at_different_rates_that_belong_to_nobody_are_refused(tmp_path):
    savemat(path := tmp_path / "a.mat", {"t_fast": T, "t_slow": 4 * T, "a": X, "b": Y})
    with pytest.raises(InputError, match=r"different rates.*--time-column"):
        read(path, channel="b")
    assert read(path, channel="b", time_column="t_slow").rate == 500


@pytest.mark.parametrize("name", ["RPM (x10)", "rpm/100"])
def test_a_scaled_speed_is_not_rpm(tmp_path, name):
    (tmp_path / "a.json").write_text(json.dumps({name: 150, "x": X.tolist()}))
    assert read(tmp_path / "a.json", channel="x").rpm is None
