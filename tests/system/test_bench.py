"""scripts/bench runs to its end. Its times are not judged here."""

import os
import re
import subprocess
from xml.etree import ElementTree

import pytest
from simulator import BUILD_DIR, ROOT


def bench(*flags):
    command = [ROOT / "scripts/bench", "--no-build", *flags]
    env = os.environ | {"WEFT_BUILD_DIR": str(BUILD_DIR)}
    return subprocess.run(command, env=env, capture_output=True, text=True, check=False)


def test_it_gives_both_managers_figures_and_a_plot(tmp_path):
    done = bench("--sizes", "8x2", "--repeats", "1", "--plot", tmp_path / "plot.svg")
    assert done.returncode == 0, done.stderr
    rows = dict(re.findall(r"^\| (.*) \| (.*) \|$", done.stdout, re.MULTILINE))
    assert (rows["Hosts"], rows["Switches"]) == ("32", "32")

    ours, theirs, ratio = map(float, re.findall(r"[\d.]+", rows["Host goes, packets"].replace(",", "")))
    assert 0 < ours < 100 < theirs
    assert ratio == pytest.approx(theirs / ours, rel=0.01)
    assert {"weft", "OpenSM", "Peak memory, MiB"} <= set(
        ElementTree.parse(tmp_path / "plot.svg").getroot().itertext()
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--sizes big", "neither RADIX nor RADIXxPODS"),
        ("--sizes 7", "RADIX must be even"),
        ("--sizes 64", "LIDs for only"),
        ("--repeats 0", "not a positive whole number"),
        ("--plot /nowhere/plot.svg", "a folder that you can write to"),
    ],
)
def test_bad_flags_are_explained(flags, message):
    done = bench(*flags.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
