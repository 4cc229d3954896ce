"""Programs that flood the port, stop reading or are killed do not hold up the others."""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path

import pytest
from simulator import BUILD_DIR, Simulator, wait_for

from shim.mads import (
    DIRECTED,
    GET,
    NODE_INFO,
    SM_INFO,
    directed,
)
from shim.programs import started
from shim.umad import PATIENCE_MS, OpenPort

SIM_RATE = BUILD_DIR / "bin/sim-rate"


def flood(sim: Simulator, host: str, window: int) -> AbstractContextManager[subprocess.Popen[str]]:
    return started(sim, SIM_RATE, "2000000000", str(window), host=host)


def wait_for_traffic(sim: Simulator, host: str) -> None:
    before = sim.stats().sent(host)
    wait_for(lambda: sim.stats().sent(host) > before + 1000, f"{host} to send")


def test_programs_with_any_window_share_the_fabric_and_lose_nothing(sim: Simulator) -> None:
    windows = (1, 4, 32, 300, 5000)

    def ask(window: int) -> None:
        sim.run(SIM_RATE, "5000", str(window), host=f"h{window % 3}", check=True)

    with ThreadPoolExecutor(len(windows)) as pool:
        list(pool.map(ask, windows))
    totals = sim.stats().totals
    assert totals["packets_out"] == totals["packets_in"] == 5000 * len(windows)


@pytest.mark.parametrize("window", [32, 5000])
def test_programs_killed_in_full_flow_leave_nothing_behind(sim: Simulator, window: int) -> None:
    for host in ("h0", "h1", "h0"):
        with flood(sim, host, window):
            wait_for_traffic(sim, host)
        sim.run(SIM_RATE, "100", "32", host=host, check=True)
    wait_for(lambda: "Client" not in sim.console("Attached"), "the slots to be free")
    assert "memfd:umad" not in Path(f"/proc/{sim.kernel.pid}/maps").read_text()


@pytest.mark.parametrize("window", [32, 5000])
def test_a_stopped_program_holds_up_nobody_and_goes_on_later(sim: Simulator, window: int) -> None:
    with flood(sim, "h0", window) as stopped:
        wait_for_traffic(sim, "h0")
        stopped.send_signal(signal.SIGSTOP)
        sim.run(SIM_RATE, "2000", "32", host="h0", check=True)
        stopped.send_signal(signal.SIGCONT)
        wait_for_traffic(sim, "h0")
        assert stopped.poll() is None


def test_a_mad_sent_in_the_middle_of_a_batch_leaves_although_the_rest_is_never_read(
    open_port: OpenPort,
) -> None:
    asker, owner = open_port("h0"), open_port("h1")
    owner.register(DIRECTED, GET)
    agent = asker.register(DIRECTED)
    for tid in range(200):
        asker.send(agent, directed(GET, NODE_INFO, [1], tid), timeout_ms=PATIENCE_MS)
    asker.receive()
    asker.send(agent, directed(GET, SM_INFO, [1, 2], tid=777))
    assert owner.receive().tid & 0xFFFF == 777


def test_requests_wait_out_a_stopped_ibsim(sim: Simulator, open_port: OpenPort) -> None:
    port = open_port("h0")
    agent = port.register(DIRECTED)
    sim.ibsim.send_signal(signal.SIGSTOP)
    for tid in range(1000):
        port.send(agent, directed(GET, NODE_INFO, [1], tid), timeout_ms=PATIENCE_MS)
    sim.ibsim.send_signal(signal.SIGCONT)
    assert [port.receive().error for _ in range(1000)] == [0] * 1000
