"""Debian's own InfiniBand programs run unmodified."""

import re
import subprocess

from simulator import Simulator

from shim.programs import field, opensm


def test_diagnostics_see_what_opensm_set_up(sim: Simulator) -> None:
    def output(command: str, host: str = "h5") -> str:
        return sim.run(*command.split(), host=host, check=True).stdout

    with opensm(sim):
        status = output("ibstat")
        assert {"State: Active", "Rate: 200", "SM lid: 1"} <= {line.strip() for line in status.split("\n")}
        assert re.findall(r"Port GUID: (\w+)", status)[0] == field(output("smpquery -D NI 0"), "PortGuid")
        assert "Port 0:" in output("ibstat", host="leaf1")
        assert output("ibnetdiscover -l").count("\n") == 24
        assert "24 valid lids dumped" in output("ibroute -D 0,1")
        assert "SMINFO_MASTER" in output("sminfo")
        assert int(field(output("perfquery 1 1"), "PortXmitPkts")) > 0
        for host in ("h0", "h5"):
            assert output("saquery -p", host).count("PathRecord dump") == 24 * 24


def test_osmtest_accepts_opensm(sim: Simulator) -> None:
    with opensm(sim):
        for flow in ("c", "v -t 100", "m -M1", "q"):
            done = sim.run("osmtest", "-i", "inventory", "-f", *flow.split(), host="h5", check=True)
            assert "PASS" in done.stdout


def test_a_program_under_ibsim_run_gets_a_tables_first_segment(sim: Simulator) -> None:
    with opensm(sim):
        command = ["ibsim-run", "saquery", "NodeRecord", "1"]
        output = subprocess.check_output(command, env=sim.env("h5"), cwd=sim.dir, text=True)
    assert field(output, "NodeDescription") == "h0 mlx5_0"
