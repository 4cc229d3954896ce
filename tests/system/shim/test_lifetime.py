"""How the daemon starts and ends, and what programs are told when they cannot attach."""

import errno
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from simulator import SIM_EXEC, Simulator, is_bound, wait_for

from shim.mads import (
    DIRECTED,
    GET,
    NODE_INFO,
    SM_INFO,
    directed,
)
from shim.programs import started
from shim.umad import PATIENCE_MS, OpenPort, is_sm, open_issm


def has_daemon(sim: Simulator) -> bool:
    return is_bound(f"{sim.name}:kernel")


def test_the_daemon_starts_on_demand_and_ends_when_idle(sim: Simulator) -> None:
    sim.kernel.terminate()
    assert sim.kernel.wait() == 0
    with ThreadPoolExecutor(4) as pool:
        outputs = pool.map(lambda _: sim.run("ibswitches", check=True).stdout, range(4))
    assert [len(output.splitlines()) for output in outputs] == [8] * 4
    wait_for(lambda: not has_daemon(sim), "the daemon to end", 3)
    assert "Client" not in sim.console("Attached")


def test_programs_see_the_device_go_when_ibsim_ends(sim: Simulator, open_port: OpenPort) -> None:
    port = open_port("h0")
    agent = port.register(DIRECTED)
    sim.ibsim.kill()
    sim.kernel.wait(3)
    assert port.try_receive(timeout_ms=PATIENCE_MS)[0] == -errno.EIO
    assert port.try_send(agent, directed(GET, NODE_INFO, [])) == errno.EIO
    failed = sim.run("ibnetdiscover", seconds=3)
    assert failed.returncode != 0
    assert failed.stderr.count(f"no ibsim is running with IBSIM_SOCKNAME={sim.name}") == 1


def test_a_new_daemon_takes_over_from_a_killed_one(sim: Simulator, open_port: OpenPort) -> None:
    held = open_issm(sim, "h0")
    sim.kernel.kill()
    sim.kernel.wait()
    os.close(held)
    assert not is_sm(open_port("h0"))
    assert open_port("h1").ask(directed(GET, SM_INFO, [1, 1])).status == 0x000C


def test_ten_nodes_can_be_in_use_at_once(sim: Simulator, open_port: OpenPort) -> None:
    ports = [open_port(f"h{index}") for index in range(10)]
    assert "all ten of ibsim's slots are taken" in sim.run("ibstat", host="h10").stderr
    ports[3].close()
    assert sim.run("ibstat", host="h10").returncode == 0


def test_an_unknown_node_is_named(sim: Simulator) -> None:
    assert 'no node "h99"' in sim.run("ibstat", host="h99").stderr


def test_sim_exec_becomes_the_command(sim: Simulator) -> None:
    with started(sim, "sh", "-c", "echo $$") as process:
        assert int(process.communicate()[0]) == process.pid


def test_sim_exec_says_how_to_build(tmp_path: Path) -> None:
    env = os.environ | {"WEFT_BUILD_DIR": str(tmp_path)}
    done = subprocess.run([SIM_EXEC, "true"], env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "cmake --build" in done.stderr
