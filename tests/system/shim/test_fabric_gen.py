"""The fabric generator."""

import subprocess
from collections import Counter

import pytest
from simulator import FABRIC_GEN, Simulator, generate


@pytest.mark.parametrize(
    ("shape", "hosts", "switches_by_cables"),
    [
        ("ft2 6 5", 15, {6: 5, 5: 3}),
        ("ft3 4 3", 12, {4: 12, 3: 4}),
        ("torus 3 4 2", 24, {6: 12}),
        ("torus 5 1 1", 5, {3: 5}),
        ("random 10 5 2", 20, {7: 10}),
    ],
)
def test_ibsim_loads_each_shape(shape: str, hosts: int, switches_by_cables: dict[int, int]) -> None:
    with Simulator(generate(shape, "--speed", "4xEDR")) as sim:
        ports = sim.run("ibnetdiscover", "-p", check=True).stdout.splitlines()
        assert "h0 mlx5_0" in sim.run("smpquery", "-D", "nodedesc", "0").stdout
    cabled = [line.split() for line in ports if " 4x EDR - " in line]
    assert sum(port[0] == "CA" for port in cabled) == hosts
    cables = Counter(port[3] for port in cabled if port[0] == "SW")
    assert Counter(cables.values()) == switches_by_cables


def test_a_seed_fixes_a_random_fabric() -> None:
    first, again, other = (generate("random 12 4 1 --seed", seed) for seed in (5, 5, 6))
    assert first == again != other


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ft2 8", "ft2 takes RADIX LEAVES"),
        ("ft2 7 2", "RADIX must be even"),
        ("ft3 8 9", "cannot reach 9 pods"),
        ("ft3 128 128", "LIDs for only"),
        ("torus 2 2 0", "not a positive whole number"),
        ("torus 3 3 252", "more than 254 ports"),
        ("random 5 3 1", "an odd DEGREE"),
        ("ft2 4 2 --speed 4xNDR", "from SDR to HDR"),
    ],
)
def test_bad_arguments_are_explained(arguments: str, message: str) -> None:
    done = subprocess.run([FABRIC_GEN, *arguments.split()], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
