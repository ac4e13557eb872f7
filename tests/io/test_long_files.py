"""A file that is too long for memory gives what a short one does."""

import errno
import gc
import json
import struct
import tempfile
import weakref
from unittest.mock import patch

import h5py
import nptdms
import numpy as np
import pandas as pd
import pytest
import pyuff
from scipy.io import savemat
from scipy.sparse import eye_array

import faultropy as fp
from faultropy.io import on_disk, reading
from faultropy.io.formats import tdms as tdms_format
from faultropy.io.formats import text as text_format
from faultropy.io.on_disk import OnDisk
from faultropy.io.reading import open_channels

RNG = np.random.default_rng(0)
N = np.arange(6000)
T = N / 2000
X, Y = (np.sin(0.3 * N) + RNG.normal(0, 0.2, (2, len(N)))).round(5)
TABLE = pd.DataFrame({"time": T, "x": X, "y": Y})
KEPT = np.delete(N, [700, 1099, 1100, 1110, *range(3000, 3040), 5990])
STAMPS = pd.Timestamp("2024-03-25 23:59:59") + pd.to_timedelta(500 * N, "us")


def csv(table=TABLE, edit=str, encoding="utf-8", **options):
    return lambda path: path.write_bytes(edit(table.to_csv(index=False, **options)).encode(encoding))


def late(old, new):
    return lambda text: text[:-9000] + text[-9000:].replace(old, new, 1)


def hdf5(array, matlab=False, **options):
    def save(path):
        with h5py.File(path, "w", userblock_size=512 * matlab) as file:
            file.create_dataset("run/a", data=array, **options).attrs["fs"] = 2000
        with path.open("r+b") as file:
            file.write(b"MATLAB 7.3" * matlab)

    return save


def tdms(path, segments=8):
    scale = {"NI_Number_Of_Scales": 1, "NI_Scale[0]_Scale_Type": "Linear", "wf_increment": 5e-4}
    scale |= {"NI_Scale[0]_Linear_Slope": 2.0, "NI_Scale[0]_Linear_Y_Intercept": 1.0}
    with nptdms.TdmsWriter(path) as writer:
        for rows in np.split(N, segments):
            channels = [("x", X[rows], scale), ("remark", ["ok", "fine"]), ("y", Y[rows].astype("f4"))]
            writer.write_segment([nptdms.ChannelObject("g", *channel) for channel in channels])


def appended_tdms(chunk, interleaved=False, cut=0):
    """One segment whose header describes a `chunk`, with more such after it, as LabVIEW writes them."""

    def save(path):
        table = np.rec.fromarrays([X, np.float32(Y)], names="x,y").reshape(-1, chunk)
        with nptdms.TdmsWriter(path) as writer:
            writer.write_segment([nptdms.ChannelObject("g", name, table[name][0]) for name in "xy"])
        header = bytearray(path.read_bytes()[: -table[0].nbytes])
        struct.pack_into("<Q", header, 12, len(header) - 28 + table.nbytes)
        header[4] |= 32 * interleaved
        parts = [table] if interleaved else [rows[name] for rows in table for name in "xy"]
        path.write_bytes((header + b"".join(part.tobytes() for part in parts))[: -cut or None])

    return save


def matlab_4(path):
    variables = {"fs": 2000.0, "name": "DE", "x": X, "z": X + 1j, "both": np.int16(100 * np.c_[X, Y][:-1])}
    savemat(path, variables | {"sparse": eye_array(3000), "none": []}, format="4")


def big_endian_4(path):
    path.write_bytes(struct.pack(">5I2s", 1010, len(X), 1, 0, 2, b"x") + X.astype(">f4").tobytes())


def uff(**changes):
    record = {"type": 58, "func_type": 1, "rsp_node": 1, "rsp_dir": 1, "ref_node": 1, "ref_dir": 1, "x": T}
    record |= {"abscissa_spacing": 1, "orddenom_spec_data_type": 0, "ordinate_spec_data_type": 12}
    record |= {"abscissa_spec_data_type": 17, "binary": 0} | changes
    sets = [record | {"id1": "x", "data": X}, record | {"id1": "y", "data": Y}]
    return lambda path: pyuff.UFF(str(path)).write_sets(sets, "add")


def lvm(path):
    header = "Channels\t2\nY_Unit_Label\tg\tg\nDelta_X\t0.0005\n***End_of_Header***\t\nX_Value\tx\ty\n"
    parts = [TABLE.iloc[rows].to_csv(sep="\t", index=False, header=False) for rows in np.split(N, 3)]
    path.write_text(
        "LabVIEW Measurement\t\n***End_of_Header***\t\n\t\n" + header + f"\t\n{header}".join(parts)
    )


def matlab(**options):
    run = {"name": "DE", "x": X, "fs": 2000, "more": np.array([[Y, "text"]], object), "z": X + 1j}
    variables = {"run": run, "counts": np.int16(100 * np.c_[X, Y][:-1]), "n": np.uint8(3), "none": []}
    return lambda path: savemat(path, variables, **options)


FILES = {
    "plain.csv": csv(),
    "untimed.csv": csv(TABLE[["x"]], header=False),
    "commas.csv": csv(sep=";", decimal=",", encoding="utf-16", lineterminator="\r\n"),
    "padded.csv": csv(edit=lambda text: text.replace(",", ", ") + "1"),
    "spaces.txt": csv(edit=lambda text: text.replace(",", "   ")),
    "quoted.csv": csv(quoting=1),
    "empty cell.csv": csv(TABLE.assign(x=np.where(N == 5000, np.nan, X)), na_rep="ERR"),
    "late decimals.csv": csv((1000 * TABLE[["x"]]).astype(int), late("\n", ".5\n")),
    "spoilt.csv": csv(edit=late("0.", "0.?")),
    "zone.csv": csv(TABLE.assign(time=STAMPS.tz_localize("Etc/GMT-2")), late("\n", "\n# moved the cable\n")),
    "empty rows.csv": csv(edit=lambda text: text.replace("5\n", "5\n\n").replace("7\n", "7?\n")),
    "comment.csv": csv(edit=late("\n", "\n# moved the cable\n")),
    "double spaced.csv": csv(TABLE[["x"]], lineterminator="\n\n"),
    "midnight.csv": csv(TABLE.assign(time=STAMPS)),
    "counter.csv": csv(TABLE.rename(columns={"time": "sample"}).assign(sample=N).iloc[KEPT]),
    "speed.csv": csv(TABLE.assign(rpm=np.where(N % 50, np.nan, 1500 + N // 100)).iloc[KEPT]),
    "sensors.csv": csv(
        pd.DataFrame({"time": T.repeat(2), "axis": ["x", "y"] * 6000, "a": np.ravel([X, Y], "F")})
    ),
    "two clocks.csv": csv(
        pd.concat([TABLE[["time", "x"]], pd.DataFrame({"t2": T[::2], "y": Y[::2]})], axis=1)
    ),
    "a.parquet": TABLE.assign(time=STAMPS, state="ok").to_parquet,
    "worded.parquet": TABLE.assign(time=STAMPS.strftime("%H:%M:%S.%f")).to_parquet,
    "in place.h5": hdf5(np.c_[T, X, Y].astype(">f8")),
    "chunks.h5": hdf5(np.float32([X, Y]), chunks=(1, 700), compression="gzip"),
    "records.h5": hdf5(TABLE.to_records(index=False), chunks=(500,)),
    "7.3.mat": hdf5(np.array([X, Y]), matlab=True, chunks=True),
    "7.3 in place.mat": hdf5(np.array([X, Y]), matlab=True),
    "5.mat": matlab(),
    "7.mat": matlab(do_compression=True),
    "a.npz": lambda path: np.savez_compressed(path, a=np.asfortranarray([X, Y]), t=STAMPS, fs=2000),
    "4.mat": matlab_4,
    "big-endian.mat": big_endian_4,
    "a.tdms": tdms,
    "one segment.tdms": lambda path: tdms(path, 1),
    "chunks.tdms": appended_tdms(2000),
    "interleaved.tdms": appended_tdms(10, interleaved=True),
    "cut.tdms": appended_tdms(3000, cut=3),
    "cut interleaved.tdms": appended_tdms(3000, interleaved=True, cut=3),
    "columns.json": TABLE.to_json,
    "index.json": lambda path: TABLE.to_json(path, orient="index"),
    "split.json": lambda path: TABLE.to_json(path, orient="split", index=False),
    "stamps.jsonl": lambda path: TABLE.assign(time=STAMPS).to_json(
        path, orient="records", lines=True, date_format="iso", date_unit="us"
    ),
    "arrays.json": lambda path: path.write_text(json.dumps(TABLE.to_dict("list")), "utf-16"),
    "packets.jsonl": lambda path: path.write_text(
        "\n".join(
            json.dumps({"t": T[at], "fs": 2000, "x": list(X[at : at + 8])}) for at in N[::8] if at != 800
        )
    ),
    "text.uff": uff(),
    "binary.uff": uff(binary=1),
    "uneven.uff": uff(abscissa_spacing=0),
    "a.lvm": lvm,
}
CLOCKS = {
    "rounded": T.round(2),
    "single precision": np.float32(T + 9000),
    "gaps": T[KEPT],
    "a dropout": np.delete(np.arange(20_000) / 2000, range(2000, 2300)),
    "one lost at the end": np.delete(T, 5995),
    "rounded, with a gap": np.delete(T, range(4000, 4080)).round(2),
    "empty stamps": np.where((N > 1000) & (N % 7 == 0), np.nan, T),
    "overflow": (T + 0.4) % 1,
    "jitter": T + RNG.normal(0, 2e-4, len(N)),
    "drift": T + 0.01 * np.sin(2 * T),
    "out of order": T[np.r_[:2000, 2500:3000, 2000:2500, 3000:6000]],
    "repeats": T[np.r_[:3000, 2990:5000]],
    "bursts": N // 100 * 0.05 + N % 100 * 1e-5,
    "too many lost": np.delete(T, N[3000::10]),
    "starts again": np.r_[T[:4000], T[:2000]],
    "changes pace": np.r_[T[:4000], 2 + 1.3 * T[:2000]],
}


def outcome(path):
    def in_part(column, start, stop, span=OnDisk._span):
        if stop - start > 0.9 * len(N):
            pytest.fail("loaded whole")
        return span(column, start, stop)

    try:
        with patch.object(OnDisk, "_span", in_part):
            streams = open_channels(path)
    except fp.InputError as error:
        return str(error), [], []
    described = [(one.channel, one.rate, one.rpm, one.unit, one.notes, one.length) for one in streams]
    arrays = [one.read() for one in streams] + [one.speed[:] for one in streams if one.speed is not None]
    return described, arrays, [source for one in streams for source in one.sources]


def compare(path, shrink_memory):
    described, arrays, _ = outcome(path)
    shrink_memory()
    long_described, long_arrays, sources = outcome(path)
    assert long_described == described
    for long, short in zip(long_arrays, arrays, strict=True):
        np.testing.assert_allclose(long, short, rtol=0, atol=1e-10)
    assert all(isinstance(source, OnDisk) for source in sources)
    return described


@pytest.mark.parametrize("name", FILES)
def test_every_format(tmp_path, shrink_memory, name):
    FILES[name](tmp_path / name)
    assert compare(tmp_path / name, shrink_memory)[0][-1] >= len(N) - 1


@pytest.mark.parametrize("name", CLOCKS)
def test_every_clock(tmp_path, shrink_memory, name):
    np.savez(tmp_path / "a.npz", time=CLOCKS[name], x=np.resize(X, len(CLOCKS[name])))
    refused = isinstance(compare(tmp_path / "a.npz", shrink_memory), str)
    assert refused == (name in ("too many lost", "starts again", "changes pace"))


@pytest.mark.parametrize(
    "name", ["4.mat", "5.mat", "7.mat", "arrays.json", "a.npz", "in place.h5", "binary.uff", "a.parquet"]
)
def test_a_cut_file_is_refused(tmp_path, shrink_memory, name):
    FILES[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[:-3000])
    shrink_memory()
    with pytest.raises(fp.InputError, match="cut short"):
        open_channels(path)


@pytest.mark.parametrize("name", ["one segment.tdms", "chunks.tdms", "interleaved.tdms"])
def test_a_long_tdms_segment_is_read_in_parts(tmp_path, shrink_memory, monkeypatch, name):
    FILES[name](tmp_path / name)
    shrink_memory()
    lengths, add = [], on_disk.Spool.add
    monkeypatch.setattr(on_disk.Spool, "add", lambda *given: lengths.append(len(given[2])) or add(*given))
    assert open_channels(tmp_path / name)[1].read()[0].tolist() == np.float32(Y).tolist()
    assert max(lengths) < 2000


def test_a_spoilt_line_sends_only_its_neighbours_to_the_row_parser(tmp_path, monkeypatch):
    lines = [f"{at / 2000},{value}" for at, value in enumerate(np.tile(X, 10))]
    lines[40_000] += "?"
    (tmp_path / "a.csv").write_text("\n".join(["time,x", *lines]))
    seen = []
    monkeypatch.setattr(
        text_format, "split", lambda *given, split=text_format.split: seen.append(1) or split(*given)
    )
    recording = fp.read(tmp_path / "a.csv")
    assert np.flatnonzero(recording.samples != np.tile(X, 10)).tolist() == [40_000]
    assert recording.notes == ("cells that are no numbers count as missing samples: line 40,002",)
    assert len(seen) < len(lines) / 5


def test_a_flipped_bit_in_a_packed_array_is_found(tmp_path, shrink_memory):
    savemat(path := tmp_path / "a.mat", {"x": RNG.integers(0, 256, 30_000, "u1")}, do_compression=True)
    contents = bytearray(path.read_bytes())
    contents[-500] ^= 1
    path.write_bytes(contents)
    shrink_memory()
    with pytest.raises(fp.InputError, match="damaged"):
        fp.read(path)


@pytest.mark.parametrize("values", [X, X.round(1), N // 3, np.zeros(len(N))], ids=range(4))
def test_numpy_gives_the_same_in_pieces(shrink_memory, values):
    shrink_memory()
    column = on_disk.spooled(np.split(values, 6))
    for function in (
        np.median,
        np.argmax,
        np.ptp,
        lambda x: np.quantile(x, [0, 0.37, 0.99]),
        lambda x: np.quantile(x, 0.5, method="lower"),
        lambda x: np.unique(x, return_index=True)[1][:],
        lambda x: np.flatnonzero(np.diff(x) <= 0)[:],
        lambda x: np.bincount(abs(x).astype(int), x * 0 + 1),
        lambda x: x[x > -0.5][::-7],
        lambda x: np.interp(x * 700, on_disk.row_numbers(x), x)[:],
    ):
        np.testing.assert_allclose(function(column), function(values), rtol=1e-14)


def test_a_command_parses_a_long_file_once_and_leaves_nothing(tmp_path, shrink_memory, monkeypatch):
    csv()(path := tmp_path / "a.csv")
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    loads, load = [], reading._load
    monkeypatch.setattr(reading, "_load", lambda *arguments: loads.append(1) or load(*arguments))
    shrink_memory()
    result = fp.diagnose(path, channel="x", rpm=1797, bearing="6205")
    fp.write_report(tmp_path / "report.html", [result])
    source = weakref.ref(result.entry.open_stream().sources[0])
    assert (len(loads), list(scratch.iterdir())) == (1, [])
    csv(TABLE.iloc[:5000])(path)
    assert result.entry.open_stream().length == 5000
    del result
    gc.collect()
    assert source() is None


def test_samples_in_memory_are_not_taken_for_their_open_file(tmp_path, shrink_memory):
    csv()(path := tmp_path / "a.csv")
    shrink_memory()
    (on_file,) = fp.list_recordings(path, channel="x")
    (held,) = fp.list_recordings(fp.Recording(Y, 2000, path=path), channel="x")
    (turning,) = fp.list_recordings(path, channel="x", rpm=1000 + N)
    assert [entry.open_stream().read()[0, 5] for entry in (on_file, held, turning)] == [X[5], Y[5], X[5]]


@pytest.mark.parametrize("per", ["window", "recording"])
def test_features_take_one_parse_and_equal_those_of_an_array(tmp_path, shrink_memory, monkeypatch, per):
    csv(TABLE[["x"]], header=False)(tmp_path / "a.csv")
    np.save(tmp_path / "a.npy", X)
    shrink_memory()
    monkeypatch.setattr("faultropy.signal.windows.PIECE_SAMPLES", 1000)
    loads, load = [], reading._load
    monkeypatch.setattr(reading, "_load", lambda path, *more: loads.append(path.name) or load(path, *more))
    files = [tmp_path / "a.csv", tmp_path / "a.npy"]
    fp.extract_features(files, tmp_path / "out.csv", "permutation", window=256, per=per, rate=2000)
    text, array = np.split(pd.read_csv(tmp_path / "out.csv").to_numpy()[:, 1:].astype(str), 2)
    assert (text.tolist(), loads.count("a.csv")) == (array.tolist(), 1)
    assert not (tmp_path / "out.csv.partial").exists()


def test_a_full_temporary_folder_is_named(tmp_path, shrink_memory, monkeypatch):
    def full(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    csv()(tmp_path / "a.csv")
    shrink_memory()
    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    with pytest.raises(fp.InputError, match=r"No space left.*TMPDIR"):
        fp.read(tmp_path / "a.csv", channel="x")


def test_zero_bytes_that_a_power_cut_left_in_a_cell_spoil_only_that(tmp_path):
    cells = np.where(N == 5000, "\0\0" + "0.5", X.astype(str))
    (tmp_path / "a.csv").write_text("time,x\n" + "".join(map("{},{}\n".format, T, cells)))
    np.testing.assert_array_equal(fp.read(tmp_path / "a.csv").samples, np.where(N == 5000, np.nan, X))


def test_a_long_stretch_of_spaced_rows_that_lack_a_cell_is_missing(tmp_path, shrink_memory):
    lacking = (N >= 4000) & (N < 4050)
    rows = (f"{y} {y}\n" if lacks else f"{x} {y} {y}\n" for x, y, lacks in zip(X, Y, lacking, strict=True))
    (tmp_path / "a.txt").write_text("x y z\n" + "".join(rows))
    shrink_memory()
    samples = reading.open_stream(tmp_path / "a.txt", channel="x").read()[0]
    np.testing.assert_array_equal(samples, np.where(lacking, np.nan, X))


def test_empty_lines_do_not_mix_a_column_with_its_labels(tmp_path):
    rows = [f"{x},{sensor}" for x, sensor in zip(X, "ab" * 3000, strict=True)]
    (tmp_path / "a.csv").write_text("\n".join(["value,sensor", *rows[:4], "", *rows[4:-4], "", *rows[-4:]]))
    assert fp.read(tmp_path / "a.csv", channel="b/value").samples.tolist() == X[1::2].tolist()


def test_a_number_that_a_comma_splits_ahead_of_a_column_of_words_is_noted(tmp_path):
    cells = np.where(N == 5000, "1,5", X.astype(str))
    (tmp_path / "a.csv").write_text("x,state\n" + "".join(f"{cell},ok\n" for cell in cells))
    assert fp.read(tmp_path / "a.csv").notes == ("cells past the last column were ignored: line 5,002",)


def test_a_cut_tdms_with_text_loses_only_its_last_chunk(tmp_path, shrink_memory):
    with nptdms.TdmsWriter(path := tmp_path / "a.tdms") as writer:
        writer.write_segment(
            [nptdms.ChannelObject("g", *one) for one in [("remark", ["a", "b"]), ("x", X[:500])]]
        )
    contents = bytearray(path.read_bytes())
    contents += 12 * contents[28 + struct.unpack_from("<Q", contents, 20)[0] :]
    struct.pack_into("<Q", contents, 12, len(contents) - 28)
    path.write_bytes(contents[:-3])
    [(*_, notes, length)] = compare(path, shrink_memory)
    assert (length, notes) == (6000, ("the file is cut short: its last segment is incomplete",))


def test_a_tdms_segment_of_many_short_channels_stays_whole(tmp_path, shrink_memory):
    """Each channel visits every segment, so a part for each would take time with their square."""
    with nptdms.TdmsWriter(path := tmp_path / "a.tdms") as writer:
        writer.write_segment([nptdms.ChannelObject("g", f"c{at}", X[:100]) for at in range(60)])
    shrink_memory()
    with nptdms.TdmsFile.open(path) as file:
        assert list(tdms_format._parts(*file._reader._segments)) == file._reader._segments


def test_matlab_4_takes_the_last_variable_of_a_name(tmp_path, shrink_memory):
    with (path := tmp_path / "a.mat").open("wb") as file:
        for samples in (X, Y):
            savemat(file, {"x": samples}, format="4")
    assert len(compare(path, shrink_memory)) == 1


def test_matlab_4_whose_samples_spell_the_mark_of_version_5(tmp_path, shrink_memory):
    savemat(path := tmp_path / "a.mat", {"x": np.where(N == 52, 0x4D49, 100 * X).astype("i2")}, format="4")
    assert path.read_bytes()[126:128] == b"IM"
    assert compare(path, shrink_memory)[0][-1] == len(N)
