"""TIDs, time-outs, and reading and writing the device."""

import errno
import select
import time

import pytest
from simulator import Simulator, wait_for

from shim.mads import (
    DIRECTED,
    GET,
    NODE_INFO,
    NOTICE,
    SET,
    SM_INFO,
    SMP,
    SWITCH_INFO,
    TRAP,
    TRAP_REPRESS,
    directed,
    make_mad,
)
from shim.programs import python
from shim.umad import PATIENCE_MS, UMAD_HEADER, OpenPort


def test_the_top_of_a_tid_names_the_agent(open_port: OpenPort) -> None:
    port = open_port("h0")
    tids = [port.ask(directed(GET, NODE_INFO, [1], tid=0xAAAA_BBBB_1234_5678)).tid for _ in range(2)]
    assert [tid & 0xFFFF_FFFF for tid in tids] == [0x1234_5678] * 2
    assert len({0xAAAA_BBBB, tids[0] >> 32, tids[1] >> 32}) == 3


def test_a_request_is_resent_and_then_only_its_header_returns(open_port: OpenPort) -> None:
    silent, asker = open_port("h1"), open_port("h0")
    silent.register(DIRECTED, GET)
    asker.send(asker.register(DIRECTED), directed(GET, SM_INFO, [1, 2]), timeout_ms=20, retries=2)
    tries = [silent.receive() for _ in range(3)]
    failure = asker.receive()
    assert failure.error == errno.ETIMEDOUT
    assert len(failure.mad) == 24
    assert {request.tid for request in tries} == {failure.tid}
    assert not silent.is_readable()


def test_a_lost_packet_is_not_reported_before_its_time_out(open_port: OpenPort) -> None:
    port = open_port("h0")
    agent = port.register(DIRECTED)
    port.send(agent, directed(GET, NODE_INFO, [1, 5, 8], tid=1), timeout_ms=PATIENCE_MS)
    port.send(agent, directed(GET, NODE_INFO, [1, 5, 8], tid=2), timeout_ms=20)
    failure = port.receive()
    assert (failure.error, failure.tid & 0xFF) == (errno.ETIMEDOUT, 2)


def test_a_late_response_is_dropped(sim: Simulator, open_port: OpenPort) -> None:
    slow, asker = open_port("h1"), open_port("h0")
    slow.register(DIRECTED, GET)
    agent = asker.register(DIRECTED)
    asker.send(agent, directed(GET, SM_INFO, [1, 2]), timeout_ms=10)
    assert asker.receive().error == errno.ETIMEDOUT
    request = slow.receive()
    slow.send(request.agent, request.response())
    asker.send(agent, directed(GET, NODE_INFO, [1], tid=2), timeout_ms=0)
    wait_for(lambda: sim.stats().totals["late_responses"] == 2, "both responses")
    assert not asker.is_readable()


def test_bad_writes_fail_at_once(open_port: OpenPort) -> None:
    port = open_port("h0")
    agent = port.register(DIRECTED)
    good = directed(GET, NODE_INFO, [1])
    assert port.try_send(agent, directed(GET, NODE_INFO, [2])) == errno.EINVAL
    assert port.try_send(agent, good[:7] + b"\x40" + good[8:]) == errno.EINVAL
    assert port.try_send(agent, good + b"\0") == errno.EINVAL
    assert port.try_send(agent, good[:24]) == errno.EINVAL
    assert port.try_send(agent + 1, good) == errno.EINVAL
    assert port.try_send(agent, good) == 0


@pytest.mark.parametrize("count", [1, 20, 3000])
def test_the_fd_is_readable_just_while_a_mad_waits(open_port: OpenPort, count: int) -> None:
    port = open_port("h0")
    agent = port.register(DIRECTED)
    for tid in range(count):
        port.send(agent, directed(GET, NODE_INFO, [1], tid), timeout_ms=PATIENCE_MS)
    tids = []
    for _ in range(count):
        assert select.select([port.fd], [], [], PATIENCE_MS / 1000)[0]
        result, _, buffer = port.try_receive()
        assert result == agent
        tids.append(int.from_bytes(buffer[UMAD_HEADER + 12 :][:4]))
    assert tids == list(range(count))
    assert not port.is_readable()
    assert port.try_receive()[0] == -errno.EAGAIN
    assert port.try_receive(timeout_ms=1)[0] == -errno.ETIMEDOUT


def test_the_header_grows_when_a_port_is_opened(sim: Simulator) -> None:
    show = "print(c.umad_size(), c.umad_get_mad(None))"
    output = sim.run(*python(f"{show}; c.umad_open_port(None, 0); {show}"), check=True).stdout
    assert output.split() == ["56", "56", "64", "64"]


def test_stats_count_by_node_class_method_and_attribute(sim: Simulator) -> None:
    sim.run("smpquery", "-D", "switchinfo", "0,1", host="h3", check=True)
    began = time.monotonic_ns()
    for _ in range(2):
        sim.run("smpquery", "-D", "nodeinfo", "0,1", check=True)
    stats = sim.stats()
    assert began < stats.last_packet_ns < time.monotonic_ns()
    assert stats.sent("h0", DIRECTED, GET, NODE_INFO) == 2
    assert stats.sent("h3") == stats.sent(attribute=SWITCH_INFO) == 1
    assert stats.sent(method=SET) == 0


def test_a_trap_times_out_since_ibsim_discards_its_repress(routed: Simulator, open_port: OpenPort) -> None:
    manager, sender = open_port("h0"), open_port("h5")
    manager.register(SMP, TRAP)
    sender.send(sender.register(SMP), make_mad(SMP, TRAP, NOTICE), manager.lid, timeout_ms=50)
    trap = manager.receive()
    repress = bytearray(trap.mad)
    repress[3] = TRAP_REPRESS
    manager.send(trap.agent, repress, trap.lid)
    assert sender.receive().error == errno.ETIMEDOUT
