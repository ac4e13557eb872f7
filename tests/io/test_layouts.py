"""Tables as loggers write them: headings, titles, blocks, long tables and cut lines."""

import json

import numpy as np
import pytest
from reference.recordings import read_channels
from typer.testing import CliRunner

import faultropy as fp
from faultropy.cli.app import app
from faultropy.errors import InputError
from faultropy.io.reading import read

X, Y, Z = XYZ = np.random.default_rng(0).normal(size=(3, 600)).round(3)
T = np.arange(600) / 2000


def lines(form, count=600):
    columns = zip(range(count), T, X, Y, Z, strict=False)
    return "".join(form.format(n=n, t=t, ms=1000 * t, x=x, y=y, z=z) + "\n" for n, t, x, y, z in columns)


@pytest.fixture
def save(tmp_path):
    def write(text, name="a.csv"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write


TXY, NXY, TABS = lines("{t},{x},{y}"), lines("{n},{x},{y}"), lines("{ms}\t{x}\t{y}")
HEADINGS = {
    "a keyword first": ";Title, bench\n;Headers, time,Ax,Ay\n" + TXY + "; stopped\n",
    "an unknown keyword": "HDR,time,Ax,Ay\n" + TXY,
    "a mark first": "#,t,Ax,Ay\n" + TXY,
    "a keyword and a last comma": "#Fields:,t,Ax,Ay\n" + lines("{t},{x},{y},"),
    "a keyword between spaces": "# columns: t Ax Ay\n" + lines("{t} {x} {y}"),
    "no heading for the index": "fs=2000\nAx,Ay\n" + NXY,
    "an index before the time": '"time","Ax","Ay"\n' + lines('"{n}",{t},{x},{y}'),
    "one heading for date and time": "stamp Ax Ay\n" + lines("2024-03-25 10:00:0{t:.4f} {x} {y}"),
    "a column for comments": "t,Ax,Ay,Comment\n" + TXY,
    "events above": "Type\tEvent\tTime\tComment\n1\tstart\t0.0\t\n2\tstop\t0.1\t\n\nData\nt (ms)\tAx\tAy\n"
    + TABS,
    "numbers above": "ch,gain,offset\n1,1.0,0.0\n2,2.5,0.1\n3,1.5,0.2\nt,Ax,Ay\n" + TXY,
    "a legend": "Legend\tAx\tAy\nOn/Off\tON\tON\nVolts/Unit\t1\t0.1\n\nTime (ms) and data\n" + TABS,
    "a legend and a last tab": "fs\t2000\nLegend\tAx\tAy\nOn/Off\tON\tON\nData\n" + lines("{x}\t{y}\t"),
    "counts under the names": "t,Ax,Ay\ns,g,g\n600,600,600\n\n" + TXY,
    "rows of settings": "Name\tAx\tAy\nSerial\tA12\tB13\nMode\tAC\tIEPE\nTime unit\tms\n" + TABS,
    "settings under the names": "time,Ax,Ay\nType,IEPE,Voltage\n,Smp,Smp\n" + TXY,
    "settings past the columns": "X,Ax,Ay,Start,Increment,\nSequence,Volt,Volt,-1e-2,5e-4,\n" + NXY,
    "names that begin with a date": "t,3/25/2024 2:30:00 PM - Ax,3/25/2024 2:30:00 PM - Ay\n" + TXY,
    "names with a colon": "time,Ax:1,Ay:2\n" + TXY,
    "names over values": "Sample rate,Samples,Range\n2000,600,16\n\nn,Ax,Ay\n" + NXY,
    "a cut first line": f"t,Ax,Ay\n12,0.5\n{TXY}",
    "headings again": "t,Ax,Ay\n" + TXY.replace("\n0.15,", "\nt,Ax,Ay\n0.15,"),
    "an event": "t,Ax,Ay\n" + TXY.replace("\n0.15,", "\nvalve opened\n0.15,"),
    "a comment": "t,Ax,Ay\n" + TXY.replace("\n0.15,", "\n# all is well\n0.15,"),
    "a summary below": f"t,Ax,Ay\n{TXY}\nchannel,x max,x min\n1,2.5,-2.5\n2,3.5,-3.1\n",
}


@pytest.mark.parametrize("name", HEADINGS)
def test_each_heading_is_over_its_own_column(save, name):
    found = read_channels(save(HEADINGS[name]))
    assert [("Ax" in one.channel, "Ay" in one.channel, one.rate) for one in found] == [
        (1, 0, 2000),
        (0, 1, 2000),
    ]
    np.testing.assert_array_equal([one.samples for one in found], [X, Y])


@pytest.mark.parametrize("head", ["time,x,y,z", "time,x", "Rig,A,B\ntime,x,y,z,w"])
def test_headings_that_fit_no_way_are_refused_with_a_way_out(save, head):
    path = save(f"{head}\n{TXY}")
    with pytest.raises(InputError, match=r"headings over 3 columns.*--heading-row 0"):
        read(path, channel="x")
    np.testing.assert_array_equal(read(path, channel=1, heading_row=0).samples, X)


@pytest.mark.parametrize(
    "title",
    [
        "Sample Rate: 25.6 [kHz]",
        "Sample rate = 25.6 (kHz)",
        "Sample rate,25.6,kHz",
        "Sample rate\uff1a25.6\uff08kHz\uff09",
        "Sample rate: 0.0256 MS/s",
        "Sample rate: 25.6 kSa/s",
        "Sample rate: 25.6\nSample rate unit: kHz",
        "Sample interval [µs]: 39.0625",
        "dt: 0.0390625\nTime unit: ms",
        "CH1 sample rate: 25600; CH2 sample rate: 25600",
    ],
)
def test_a_title_keeps_its_unit(save, title):
    assert read(save(f"{title}\na\n" + lines("{x}"))).rate == 25_600


@pytest.mark.parametrize(
    "title",
    [
        "Sample rate: 25.6",
        "Sample rate: 64 per rev",
        "Sample rate: 1/25600",
        "dt: 0.01 rev",
        "dt: 0.039",
        "fs: 1\nfs: 2",
    ],
)
def test_a_title_that_is_not_understood_gives_no_rate(save, title):
    assert read(save(f"{title}\na\n" + lines("{x}"))).rate is None


def test_a_row_of_rates_gives_each_channel_its_own(save):
    found = read_channels(save("Sample rate,2000,500\nt,a,b\n" + TXY))
    assert [one.rate for one in found] == [2000, 500]


@pytest.mark.parametrize(
    "heading", ["Turns", "Angle (deg)", "Time (revs)", "time_ticks", "Time [10ms]", "Distance"]
)
def test_an_axis_that_is_not_time_gives_no_rate(save, heading):
    recording = read(save(f"{heading},a\n" + lines("{t},{x}")))
    assert (recording.channel, recording.rate) == ("a", None)
    assert "--time-" in recording.notes[0]


def test_a_spectrum_of_orders_is_refused(save):
    with pytest.raises(InputError, match="a is a spectrum"):
        read(save("Order,a\n" + lines("{t},{x}")))


@pytest.mark.parametrize(
    "text",
    [
        "t,a\n" + lines("{t},{x}") + lines("{t},{y}"),
        "n,a\n" + lines("{n},{x}") + lines("{n},{y}"),
        "t,a\n" + lines("{t},{x}") + "\nt,b\n" + lines("{t},{y}"),
        "t,a\n" + lines("{t},{x}", 40) * 20,
        "[X]\n" + lines("{x}") + "[Y]\n" + lines("{y}"),
        "DE\n" + lines("{x}") + "FE\n" + lines("{y}"),
        "a,b\n" + lines("{x},{y}") + "a,b\n" + lines("{y},{z}"),
        "# Channel 1\n" + lines("{x}") + "# Channel 2\n" + lines("{y}"),
        "Run,1\na,b\n" + lines("{x},{y}") + "Run,2\n" + lines("{y},{z}"),
        "# name: fs\n12000\n\n# name: x\n" + lines("{x}"),
        "t,a\n" + lines("{t},{x}\n{t},{y}\n{t},{z}"),
        " ".join(f"{x} {5e7 + 1675 * n}" for n, x in enumerate(X)),
        lines("{t}\n{x}\n{y}"),
    ],
    ids=range(13),
)
def test_several_signals_are_not_joined(save, text):
    with pytest.raises(InputError, match=r"starts again|another signal|took turns|rising clock"):
        read_channels(save(text))


def test_a_title_among_the_samples_is_seen_from_any_column(save):
    with pytest.raises(InputError, match="another signal"):
        read(save("Run,1\na,b\n" + lines("{x},{y}") + "Run,2\n" + lines("{y},{z}")), channel="b")


LONG = {
    "in turn": "time,name,value\n" + lines("{t},x,{x}\n{t},y,{y}"),
    "in blocks": "Sensor;t;a\n" + (lines("x;{t};{x}") + lines("y;{t};{y}")).replace(".", ","),
    "an unknown heading": "t,Messstelle,a\n" + lines("{t},x,{x}\n{t},y,{y}"),
    "no headings": lines("{t} x {x}\n{t} y {y}"),
    "numbered": "t,Channel ID,a\n" + lines("{t},1,{x}\n{t},2,{y}"),
    "no time": "fs: 2000\naxis,a\n" + lines("x,{x}\ny,{y}"),
    "a slip of the case": "t,sensor,a\n" + lines("{t},x,{x}\n{t},y,{y}").replace("\n0.1,x", "\n0.1,X"),
    "chunks under an unknown heading": "t,type,a\n"
    + "".join(
        f"{T[row]},{name},{values[row]}\n"
        for start in range(0, 600, 20)
        for name, values in (("x", X), ("y", Y))
        for row in range(start, start + 20)
    ),
    "blocks under an unknown heading": "fs: 2000\nOrt,a\n" + lines("x,{x}") + lines("y,{y}"),
    "two keys": "t,sensor,axis,a\n" + lines("{t},DE,x,{x}\n{t},DE,y,{y}"),
    "an index": ",t,axis,a\n"
    + "".join(f"{n},{line}\n" for n, line in enumerate(lines("{t},x,{x}\n{t},y,{y}").split())),
}


@pytest.mark.parametrize("name", LONG)
def test_a_long_table_gives_a_channel_for_each_sensor(save, name):
    recording = read(save(LONG[name]), axes="0,1" if name == "numbered" else "x,y")
    np.testing.assert_array_equal(recording.samples, [X, Y])
    assert recording.rate == 2000


def test_the_sensors_of_a_long_table_have_their_own_rates_and_units(save):
    path = save("t,sensor,value,unit\n" + lines("{t},DE,{x},g") + lines("{n}e-3,FE,{y},mm/s", 300))
    found = [(one.channel, len(one.samples), one.rate, one.unit) for one in read_channels(path)]
    assert found == [("DE/value", 600, 2000, "g"), ("FE/value", 300, 1000, "mm/s")]


def test_a_status_or_a_single_sensor_splits_nothing(save):
    rows = (f"{t},DE,{x},{'OK' if y > 0 else 'WARN'}\n" for t, x, y in zip(T, X, Y, strict=True))
    recording = read(save("t,sensor,a,status\n" + "".join(rows)))
    assert (recording.channel, recording.samples.tolist()) == ("a", X.tolist())


@pytest.mark.parametrize("form", ["{n};{x}", "{n}\t{x}", "{x}", '{n},"{x}"', "{n} {x}"])
def test_the_decimal_mark_is_judged_on_the_whole_file(save, form):
    values = ["0"] * 1200 + ["2,201", "11,005", "-0,341"] * 100
    text = "".join(form.format(n=n, x=x) + "\n" for n, x in enumerate(values))
    if '"' in form:  # The commas might be thousands in a file that they also separate.
        with pytest.raises(InputError, match="decimals or thousands"):
            read(save(text))
    else:
        assert read(save(text)).samples[1199:1203].tolist() == [0, 2.201, 11.005, -0.341]


@pytest.mark.parametrize("late", ["2,201", "2.201"])
def test_late_thousands_are_not_taken_for_decimals(save, late):
    with pytest.raises(InputError, match="decimals or thousands"):
        read(save("n;a\n" + "".join(f"{n};{late if n > 1100 else 200 + n % 7}\n" for n in range(1200))))


@pytest.mark.parametrize("last", ["0.3", "0.3,", "0.3,1.500,-", "0.3,1.500,-1.2", "0.3,1.5\n", "0.\0\0\0\0"])
def test_a_cut_last_line_is_dropped_at_full_speed(save, monkeypatch, last):
    path = save("t,a,b\n" + lines("{t},{x:.3f},{y:.3f}") + last)
    monkeypatch.setattr("faultropy.io.formats.text.read_rows", None)
    recording = read(path, channel="b")
    assert (recording.samples.tolist(), recording.rate) == (Y.tolist(), 2000)
    assert "cut short" in recording.notes[0]


def test_whole_numbers_in_an_accountants_brackets(save):
    counts = (300 * X).astype(int).tolist()
    rows = "".join(f"{t},{f'({-x})' if x < 0 else x}\n" for t, x in zip(T, counts, strict=True))
    recording = read(save(f"t,a\uff08g\uff09\n{rows}"))
    assert (recording.samples.tolist(), recording.unit) == (counts, "g")


def test_a_whole_last_line_needs_no_line_end(save):
    recording = read(save("t,a\n" + lines("{t},{x:.3f}").rstrip()))
    assert (recording.samples.tolist(), recording.notes) == (X.tolist(), ())


@pytest.mark.parametrize(("first", "rate"), [("25600", None), ("25600,1797", None), ("fs,25600", 25_600)])
@pytest.mark.parametrize("mark", [",", "\n"])
def test_a_leading_rate_is_no_sample(save, first, rate, mark):
    recording = read(save(",".join([first, *map(str, X)]).replace(",", mark)))
    assert (recording.samples.tolist(), recording.rate) == (X.tolist(), rate)
    assert "25600" in recording.notes[0]


def test_titles_above_a_line_of_samples(save):
    assert read(save("Sample rate: 2 kHz\n" + ",".join(map(str, X)))).rate == 2000


@pytest.mark.parametrize(
    "text",
    ["0,1,2\n" + lines("{x},{y},{z}"), ",0,1,2\n" + lines("{n},{x},{y},{z}")],
    ids=["plain", "indexed"],
)
def test_the_numbers_of_unnamed_columns_are_no_sample(save, text):
    assert [(one.channel, one.samples.tolist()) for one in read_channels(save(text))] == [
        (str(place), signal) for place, signal in enumerate(XYZ.tolist())
    ]


STATED = "remark\n" * 700 + "Czas,Lewy,Prawy\nRig,acc 1,acc 2\n" + lines("{ms},{x},{y}")


def test_the_user_may_state_the_layout(save):
    path = save(STATED)
    options = {"heading_row": 701, "time_column": "czas", "time_unit": "ms", "channel": "Prawy"}
    manifest = save("file,Heading row,time_column,Time unit,channel\na.csv,701,0,ms,Prawy\n", "m.csv")
    for recording in (read(path, **options), fp.read_manifest(manifest)[0].read()):
        assert (recording.samples.tolist(), recording.rate) == (Y.tolist(), 2000)
    for wrong, cause in [({"time_column": "t"}, "no column 't'"), ({"time_unit": "g"}, "time_unit must be")]:
        with pytest.raises(InputError, match=cause):
            read(path, **options | wrong)


def test_inspect_says_where_names_rates_and_units_came_from(save):
    def inspect(*arguments):
        return (
            CliRunner()
            .invoke(app, ["inspect", "--window", "64", "--workers", "1", *map(str, arguments)])
            .stdout
        )

    path = save("RPM: 1797\nt,a\nms,g\n" + lines("{ms},{x}"))
    origins = {"name": "line 2", "rate": "the time column 't'", "rpm": "'RPM' in line 1", "unit": "line 3"}
    assert json.loads(inspect(path, "--json"))[0]["channels"][0]["origins"] == origins
    assert "rate from an option; rpm from 'RPM' in line 1" in " ".join(inspect(path, "--rate", 9).split())
    stated = inspect(save(STATED), "--heading-row", 701, "--time-column", "Czas", "--time-unit", "ms")
    assert "name from line 701; rate from the time column 'Czas'" in " ".join(stated.split())


def test_a_signal_with_units_in_its_cells_is_not_passed_over(save):
    with pytest.raises(InputError, match="column a have a unit"):
        read(save("t,a,b\n" + lines("{t},{x} g,{y}")))


@pytest.mark.parametrize("odd", ["-", "about 1.5"])
def test_an_odd_line_under_one_heading_is_neither_a_name_nor_a_sample(save, odd):
    recording = read(save(f"a\n{odd}\n" + lines("{x}")))
    assert (recording.channel, recording.samples.tolist()) == ("a", X.tolist())


XY = lines("{x},{y}")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "gap"),
    [(",", "\n"), (",", ",\n"), ("\t", "\n\n"), (" ", "\n"), (",", "# loaded\n"), (" ", "% 2 kg\n")],
)
def test_blocks_that_an_empty_row_or_a_comment_parts_are_not_joined(tmp_path, mark, gap, end):
    block = XY.replace(",", mark)
    (path := tmp_path / "a.txt").write_text(f"x{mark}y\n{block}{gap}{block}", newline=end)
    with pytest.raises(InputError, match=r"line 602 .* another signal.*--time-column none"):
        read(path, channel="y")
    assert read(path, channel="y", time_column="none").samples.tolist() == [*Y, *Y]


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n" + XY.replace("\n", "\n\n"),
        "x,y\n\n" + XY.replace("\n", "\n\n", 2) + "\n\n",
        f"x,y\n# settled\n{XY}# end\n",
        "t,x,y\n" + TXY.replace("\n0.15,", "\n\n0.15,"),
        "n,x,y\n" + NXY.replace("\n300,", "\n,,\n300,"),
    ],
    ids=["double spacing", "at the ends", "comments at the ends", "a time column", "a counter"],
)
def test_empty_rows_that_part_nothing(save, text):
    recording = read(save(text), channel="y")
    assert (recording.samples.tolist(), recording.notes) == (Y.tolist(), ())


@pytest.mark.parametrize(
    ("heading", "keys"),
    [("fault", ["normal", "outer"]), ("label", [0, 1]), ("trial", [1, 2]), ("run", range(20))],
)
def test_blocks_of_trials_or_conditions_are_separate_signals(save, heading, keys):
    found = read_channels(save(f"a,{heading}\n" + "".join(lines(f"{{x}},{key}") for key in keys)))
    assert [one.samples.tolist() for one in found] == [X.tolist()] * len(keys)


def test_a_label_that_comes_and_goes_marks_one_signal(save):
    text = "a,label\n" + "".join(lines(f"{{x}},{key}") for key in (0, 1, 0))
    assert read(save(text)).samples.tolist() == X.tolist() * 3


def test_many_numbered_channels_take_turns(save):
    text = "channel,value\n" + "".join(f"{at},{x + at}\n" for x in X[:100] for at in range(24))
    np.testing.assert_allclose(read(save(text), channel="channel 23").samples, X[:100] + 23)


@pytest.mark.parametrize(
    ("titles", "rate"),
    [
        ("Max sample rate: 51200 Hz", None),
        ("Sample rate: 100-6400 Hz", None),
        ("Temperature sample rate: 1 Hz", None),
        ("ADC sample rate: 25600 Hz\nDecimation: 16", None),
        ("Sample rate: 25600 Hz\nDecimation: 1", 25600),
        ("Accel sample rate: 1600 Hz\nGyro sample rate: 200 Hz\nMaximum sample rate: 8 kHz", 1600),
    ],
)
def test_a_rate_must_be_that_of_the_samples(save, titles, rate):
    assert read(save(f"{titles}\nacc\n" + lines("{x}"))).rate == rate


@pytest.mark.parametrize("heading", ["acc (0.01 g)", "acc [1/256 g]", "velocity (x10 mm/s)"])
def test_a_scaled_unit_is_not_the_plain_one(save, heading):
    assert read(save(f"t,{heading}\n" + lines("{t},{x}"))).unit is None


def test_a_signal_behind_a_serial_monitors_stamp_is_not_passed_over(save):
    with pytest.raises(InputError, match="more than a number"):
        read(save(lines("10:00:0{t:.4f} -> {x},{y}")))


SETTINGS = ["Record Length,600", "Sample Interval,5e-4", "Trigger Point,12", ",", "Vertical Scale,1.0"]
SETTINGS += ["Source,CH1", "Vertical Units,V", "Pt Fmt,Y", "Yzero,0.0", *[","] * 591]


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"{setting},,{t},{x},\n" for setting, t, x in zip(SETTINGS, T, X, strict=True)),
        "Data Type:\tReal\nSignalName:\tDE\n\n" + lines("{n}\t{t}\t{x}"),
        "time,header.stamp,a\n" + "".join(f"{t},{t + 5},{x}\n" for t, x in zip(T, X, strict=True)),
    ],
    ids=["settings beside the samples", "settings in words", "a second stamp"],
)
def test_an_instruments_export_of_one_signal(save, text):
    recording = read(save(text))
    assert (recording.samples.tolist(), recording.rate) == (X.tolist(), 2000)


@pytest.mark.parametrize(
    "table",
    ["bearing,BPFO,BPFI\n6205,3.585,5.415\n", "Name;Balls;Ball diameter;Pitch diameter\nA1;9;7,94;39\n"],
)
def test_a_folder_passes_over_bearings_but_not_samples_under_one(save, tmp_path, table):
    save(table, "bearings.csv")
    save(table + "n,x,y\n" + NXY, "pump.csv")
    assert [entry.path.name for entry in fp.list_recordings(tmp_path)] == ["pump.csv"]


def test_one_signal_that_runs_along_the_lines_is_not_several(save):
    body = "".join(" ".join(map(str, row)) + "\n" for row in X.reshape(-1, 4))
    with pytest.raises(InputError, match="along the lines"):
        read(save(f"Number of points  600    Duration 0.3 s\n{body}"), channel=0)
    assert len(read_channels(save(f"Number of points  150\n{body}"))) == 4


@pytest.mark.parametrize("sensors", [["x"], ["x", "y"]])
def test_rows_in_different_units_are_not_one_signal(save, sensors):
    def table(last):
        units = ["g"] * 500 + [last] * 100
        rows = (f"{t},{one},{x},{unit}\n" for t, x, unit in zip(T, X, units, strict=True) for one in sensors)
        return save("t,sensor,value,unit\n" + "".join(rows))

    assert read_channels(table("g"))[0].samples.tolist() == X.tolist()
    with pytest.raises(InputError, match="'unit' changes"):
        read_channels(table("mg"))


@pytest.mark.parametrize("form", ["{t} sec,{x}", "{t:.4e} s,{x}", "{ms}ms;{x}", '"{t} s"\t{x}'])
def test_time_cells_may_have_a_unit(save, form):
    rows = lines(form).splitlines(keepends=True)
    text = f"Time{form[-4]}x\n" + "".join(rows[:300] + rows[301:]) + "End of data\n"
    recording = read(save(text.replace(".", ",") if ";" in form else text))
    assert (recording.rate, recording.samples[301:].tolist()) == (2000, X[301:].tolist())


def test_durations_that_are_no_clock_are_passed_over(save):
    rows = "".join(f"{abs(y)} ms,{x}\n" for x, y in zip(X, Y, strict=True))
    assert read(save("fs=500\nlatency,x\n" + rows)).rate == 500


def test_a_time_column_that_fits_the_title_in_no_unit_leaves_no_rate(save):
    assert read(save("Sample rate: 2000 Hz\ntime,x\n" + lines("{ms},{x}"))).rate == 2000
    path = save("Sample rate: 8000 Hz\ntime,x\n" + lines("{t},{x}"))
    recording = read(path)
    assert recording.rate is None
    assert "states 8000 Hz, and the time column 'time' 2000 Hz" in recording.notes[0]
    assert (read(path, time_unit="s").rate, read(path, rate=8000).rate) == (2000, 8000)


def test_a_summary_among_the_rows_is_no_sample(tmp_path):
    rows = [f"{row / 2000},{np.sin(row):.3f}" for row in range(600)]
    (tmp_path / "a.csv").write_text("\n".join(["time,x", *rows[:300], "Mean,7.5", *rows[300:]]))
    recording = read(tmp_path / "a.csv")
    assert (recording.samples.tolist(), recording.rate) == (np.sin(range(600)).round(3).tolist(), 2000)


@pytest.mark.parametrize("count", [100, 5000])
def test_many_rows_of_numbers_are_not_dropped_as_a_footer(tmp_path, count):
    (tmp_path / "a.csv").write_text("0,0\n" * 5000 + "0.25,0.75\n" * count)
    with pytest.raises(InputError, match="from line 5,001 on"):
        read(tmp_path / "a.csv")
