from datetime import datetime

import numpy as np
import pytest

from faultropy.errors import InputError
from faultropy.io.manifest import collect, read_manifest
from faultropy.io.output import write_table


def test_an_untidy_manifest(tmp_path):
    path = tmp_path / "m.csv"
    path.write_text(
        "Survey\n\nFile;Label;Rate (kHz);Time\nruns\\a.npy;007;25,6;25.03.2024 10:00\n;;;\n", "utf-16"
    )
    [entry] = collect(path, rpm=900)
    assert (entry.path, entry.label, entry.rate, entry.rpm) == (tmp_path / "runs/a.npy", "007", 25600, 900)
    assert entry.time == datetime(2024, 3, 25, 10)
    with pytest.raises(InputError, match="no such file"):
        entry.read()


@pytest.mark.parametrize("text", ["file;rate\na.npy;12.000\n", "file,time\na.npy,01/02/2024\n"])
def test_ambiguous_values_are_refused(tmp_path, text):
    (tmp_path / "m.csv").write_text(text)
    with pytest.raises(InputError, match=r"line 2.* may "):
        read_manifest(tmp_path / "m.csv")


def test_guarded_text_comes_back(tmp_path):
    write_table(tmp_path / "m.csv", {"file": ["=a.npy"], "label": ["-x"]})
    assert [(entry.name, entry.label) for entry in read_manifest(tmp_path / "m.csv")] == [("=a.npy", "-x")]


def test_a_folder_gives_labels_and_its_manifest_overrides_them(tmp_path):
    (tmp_path / "007").mkdir()
    for name in ("run10.csv", "run2.csv", ".hidden"):
        np.savetxt(tmp_path / "007" / name, [1, 3, 2], header="File: rig.dat")
    found = collect(tmp_path, labelled=True)
    assert [(entry.path.name, entry.label) for entry in found] == [("run2.csv", "007"), ("run10.csv", "007")]
    (tmp_path / "list.csv").write_text("file,label\n007/run2.csv,ball\n")
    assert [entry.label for entry in collect(tmp_path, labelled=True)] == ["ball", "007"]
