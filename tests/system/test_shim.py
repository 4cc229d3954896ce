"""The shim must behave as Linux does, or the other system tests prove little about real hardware."""

import ctypes
import errno
import os
import random
import re
import select
import struct
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from unittest import mock

import pytest
from simulator import BUILD_DIR, FABRIC_GEN, SIM_EXEC, Simulator, generate, is_bound, wait_for

SMP, SA, DIRECTED = 0x01, 0x03, 0x81
GET, SET, TRAP, GET_TABLE, GET_MULTI, RESPONSE = 0x01, 0x02, 0x05, 0x12, 0x14, 0x80
NODE_INFO, SWITCH_INFO, PORT_INFO, SM_INFO, PATH_RECORD = 0x11, 0x12, 0x15, 0x20, 0x35
PERMISSIVE_LID = 0xFFFF
UMAD_HEADER = 64
SA_HEADER = 56
PATIENCE_MS = 10_000


def make_mad(mgmt_class: int, method: int, attribute: int, tid: int = 1, modifier: int = 0) -> bytearray:
    version = 2 if mgmt_class == SA else 1
    header = struct.pack(">4B4xQH2xI", 1, mgmt_class, version, method, tid, attribute, modifier)
    return bytearray(header.ljust(256, b"\0"))


def directed(method: int, attribute: int, path: Iterable[int], tid: int = 1, modifier: int = 0) -> bytearray:
    hops = bytes(path)
    mad = make_mad(DIRECTED, method, attribute, tid, modifier)
    mad[7] = len(hops)
    mad[32:36] = b"\xff" * 4
    mad[129 : 129 + len(hops)] = hops
    return mad


def rmpp_message(header: bytes | bytearray, data: bytes) -> bytearray:
    message = bytearray(header[:SA_HEADER]) + data
    message[26] = 1  # Active
    return message


@dataclass
class Received:
    agent: int
    error: int
    lid: int
    mad: bytes

    @property
    def tid(self) -> int:
        return int.from_bytes(self.mad[8:16])

    @property
    def status(self) -> int:
        return int.from_bytes(self.mad[4:6]) & 0x7FFF

    @property
    def data(self) -> bytearray:
        return bytearray(self.mad[64:128])

    def response(self) -> bytearray:
        mad = bytearray(self.mad)
        mad[3] |= RESPONSE
        mad[4] |= 0x80 if mad[1] == DIRECTED else 0
        return mad


@cache
def umad() -> ctypes.CDLL:
    return ctypes.CDLL(str(BUILD_DIR / "lib/libsim-umad.so"), use_errno=True)


def method_mask(methods: Iterable[int]) -> bytes:
    return sum(1 << method for method in methods).to_bytes(16, sys.byteorder)


class Port:
    """An open umad device. The test calls the shim's library itself, as a program on that node would."""

    def __init__(self, env: dict[str, str]) -> None:
        with mock.patch.dict(os.environ, env):
            self.fd: int = umad().umad_open_port(None, 0)
            assert self.fd >= 0
            info = ctypes.create_string_buffer(256)
            assert umad().umad_get_port(None, 0, info) == 0
        self.lid: int = struct.unpack_from("I", info, 24)[0]
        umad().umad_release_port(info)

    def close(self) -> None:
        if self.fd >= 0:
            umad().umad_close_port(self.fd)
        self.fd = -1

    def register(self, mgmt_class: int, *methods: int, version: int = 0, rmpp: bool = False) -> int:
        """The agent's id, or umad_register2's errno made negative."""
        version = version or (2 if mgmt_class == SA else 1)
        attributes = struct.pack("BBI16sIB3x", mgmt_class, version, 0, method_mask(methods), 0, rmpp)
        agent = ctypes.c_uint32()
        error: int = umad().umad_register2(self.fd, attributes, ctypes.byref(agent))
        return -error if error else agent.value

    def try_send(
        self, agent: int, mad: bytearray, lid: int = PERMISSIVE_LID, timeout_ms: int = 0, retries: int = 0
    ) -> int:
        """0 or the errno."""
        buffer = ctypes.create_string_buffer(bytes(UMAD_HEADER) + mad)
        umad().umad_set_addr(buffer, lid, int(mad[1] not in (SMP, DIRECTED)), 0, 0)
        failed = umad().umad_send(self.fd, agent, buffer, len(mad), timeout_ms, retries)
        return ctypes.get_errno() if failed else 0

    def send(
        self, agent: int, mad: bytearray, lid: int = PERMISSIVE_LID, timeout_ms: int = 0, retries: int = 0
    ) -> None:
        assert self.try_send(agent, mad, lid, timeout_ms, retries) == 0

    def try_receive(self, room: int = 256, timeout_ms: int = 0) -> tuple[int, int, bytes]:
        """umad_recv's result, length and buffer."""
        buffer = ctypes.create_string_buffer(UMAD_HEADER + room)
        length = ctypes.c_int(room)
        return umad().umad_recv(self.fd, buffer, ctypes.byref(length), timeout_ms), length.value, buffer.raw

    def receive(self, room: int = 256) -> Received:
        agent, length, buffer = self.try_receive(room, PATIENCE_MS)
        assert agent >= 0, os.strerror(-agent)
        error = struct.unpack_from("I", buffer, 4)[0]
        return Received(agent, error, int.from_bytes(buffer[28:30]), buffer[UMAD_HEADER:][:length])

    def ask(self, mad: bytearray, lid: int = PERMISSIVE_LID) -> Received:
        agent = self.register(mad[1])
        self.send(agent, mad, lid, PATIENCE_MS)
        reply = self.receive()
        assert (reply.agent, reply.error) == (agent, 0)
        assert umad().umad_unregister(self.fd, agent) == 0
        return reply

    def is_readable(self) -> bool:
        return bool(select.select([self.fd], [], [], 0)[0])


OpenPort = Callable[[str], Port]


@pytest.fixture
def bare() -> Iterator[Simulator]:
    """Four leaves, each with hosts on ports 1 to 4 and spines on 5 to 8."""
    with Simulator(generate("ft2 8 4")) as simulator:
        yield simulator


@contextmanager
def started(sim: Simulator, *command: str | Path, host: str = "h0") -> Iterator[subprocess.Popen[str]]:
    env = sim.env(host) | {"OSM_CACHE_DIR": str(sim.dir), "OSM_TMP_DIR": str(sim.dir)}
    with subprocess.Popen([SIM_EXEC, *command], env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def opensm(sim: Simulator) -> Iterator[None]:
    log = sim.dir / "opensm.log"
    log.touch()
    with started(sim, "opensm", "--config", "/dev/null", "--log_file", log, "-d", "2"):
        wait_for(lambda: "SUBNET UP" in log.read_text(), "OpenSM")
        yield


@pytest.fixture
def sim(bare: Simulator) -> Simulator:
    """With LIDs and routes, but no manager."""
    with opensm(bare):
        return bare


@pytest.fixture
def open_port(bare: Simulator) -> Iterator[OpenPort]:
    with ExitStack() as ports:

        def open_on(host: str) -> Port:
            port = Port(bare.env(host))
            ports.callback(port.close)
            return port

        yield open_on


def open_issm(sim: Simulator, host: str, flags: int = os.O_NONBLOCK) -> int:
    """The fd, or the errno made negative."""
    path = ctypes.create_string_buffer(256)
    with mock.patch.dict(os.environ, sim.env(host)):
        assert umad().umad_get_issm_path(None, 0, path, len(path)) == 0
        fd: int = umad().open(path, os.O_RDWR | os.O_CLOEXEC | flags)
    return fd if fd >= 0 else -ctypes.get_errno()


def is_sm(port: Port) -> bool:
    return bool(port.ask(directed(GET, PORT_INFO, [])).data[23] & 0x02)


def field(output: str, name: str) -> str:
    return re.findall(rf"^\s*{name}:?\.+(.*)$", output, re.MULTILINE)[0]


def python(code: str) -> list[str]:
    """A program in which `c` has libibumad's functions and libc's, as the preloaded shim leaves them."""
    return [sys.executable, "-c", f"import ctypes, os, signal; c = ctypes.CDLL(None)\n{code}"]


class TestAgents:
    def test_a_method_has_one_owner_on_a_port(self, open_port: OpenPort) -> None:
        first, second = open_port("h0"), open_port("h0 mlx5_0")
        assert first.register(SMP, GET, TRAP) == 0
        assert second.register(SMP, SET, TRAP) == -errno.EINVAL
        assert umad().umad_register(second.fd, SMP, 1, 0, method_mask([GET])) == -errno.EPERM
        assert ctypes.get_errno() == errno.EINVAL

        assert second.register(SMP, SET) == 0
        assert second.register(SMP) == 1
        assert second.register(SMP, GET, version=2) == 2
        assert second.register(DIRECTED, GET) == 3
        assert open_port("h1").register(SMP, GET) == 0

    def test_unregistering_or_closing_frees_a_method_at_once(self, open_port: OpenPort) -> None:
        first, second = open_port("h0"), open_port("h0")
        assert umad().umad_unregister(first.fd, first.register(SMP, GET)) == 0
        assert second.register(SMP, GET) == 0
        second.close()
        assert first.register(SMP, GET) == 0

    def test_bad_registrations_are_refused(self, open_port: OpenPort) -> None:
        port = open_port("h0")
        assert port.register(SMP, rmpp=True) == -errno.EINVAL
        assert port.register(0x60) == -errno.EINVAL
        assert [port.register(SMP) for _ in range(33)] == [*range(32), -errno.ENOMEM]

    def test_a_request_goes_to_its_owner_and_the_response_to_its_asker(self, open_port: OpenPort) -> None:
        getter, setter, asker, bystander = (open_port(host) for host in ("h1", "h1", "h0", "h0"))
        getter.register(DIRECTED, GET)
        setter.register(DIRECTED, SET)
        bystander.register(DIRECTED)
        asker.send(asker.register(DIRECTED), directed(GET, SM_INFO, [1, 2]), timeout_ms=PATIENCE_MS)
        request = getter.receive()
        response = request.response()
        response[64:69] = b"hello"
        getter.send(request.agent, response)
        assert asker.receive().data.startswith(b"hello")
        assert not setter.is_readable()
        assert not bystander.is_readable()

    def test_an_unowned_get_or_set_is_answered_and_others_are_dropped(
        self, sim: Simulator, open_port: OpenPort
    ) -> None:
        target, asker = open_port("h5"), open_port("h1")
        assert asker.ask(directed(GET, SM_INFO, [1, 5, 2, 2])).status == 0x000C
        refusal = asker.ask(make_mad(SA, SET, PATH_RECORD), target.lid)
        assert (refusal.mad[3], refusal.status) == (GET | RESPONSE, 0x000C)
        asker.send(asker.register(SA), make_mad(SA, GET_TABLE, PATH_RECORD), target.lid, timeout_ms=20)
        assert asker.receive().error == errno.ETIMEDOUT

    def test_each_trap_reaches_the_owner_although_all_have_tid_0(
        self, sim: Simulator, open_port: OpenPort
    ) -> None:
        manager = open_port("h0")
        manager.register(SMP, TRAP)
        sim.console('Unlink "h2"')
        sim.console('Unlink "h3"')
        traps = [manager.receive(), manager.receive()]
        assert [(trap.tid, int.from_bytes(trap.data[4:6])) for trap in traps] == [(0, 128)] * 2


class TestRequests:
    def test_the_top_of_a_tid_names_the_agent(self, open_port: OpenPort) -> None:
        port = open_port("h0")
        tids = [port.ask(directed(GET, NODE_INFO, [1], tid=0xAAAA_BBBB_1234_5678)).tid for _ in range(2)]
        assert [tid & 0xFFFF_FFFF for tid in tids] == [0x1234_5678] * 2
        assert len({0xAAAA_BBBB, tids[0] >> 32, tids[1] >> 32}) == 3

    def test_a_request_is_resent_and_then_only_its_header_returns(self, open_port: OpenPort) -> None:
        silent, asker = open_port("h1"), open_port("h0")
        silent.register(DIRECTED, GET)
        asker.send(asker.register(DIRECTED), directed(GET, SM_INFO, [1, 2]), timeout_ms=20, retries=2)
        tries = [silent.receive() for _ in range(3)]
        failure = asker.receive()
        assert failure.error == errno.ETIMEDOUT
        assert len(failure.mad) == 24
        assert {request.tid for request in tries} == {failure.tid}
        assert not silent.is_readable()

    def test_a_lost_packet_is_not_reported_before_its_time_out(self, open_port: OpenPort) -> None:
        port = open_port("h0")
        agent = port.register(DIRECTED)
        port.send(agent, directed(GET, NODE_INFO, [1, 5, 8], tid=1), timeout_ms=PATIENCE_MS)
        port.send(agent, directed(GET, NODE_INFO, [1, 5, 8], tid=2), timeout_ms=20)
        failure = port.receive()
        assert (failure.error, failure.tid & 0xFF) == (errno.ETIMEDOUT, 2)

    def test_a_late_response_is_dropped(self, bare: Simulator, open_port: OpenPort) -> None:
        slow, asker = open_port("h1"), open_port("h0")
        slow.register(DIRECTED, GET)
        agent = asker.register(DIRECTED)
        asker.send(agent, directed(GET, SM_INFO, [1, 2]), timeout_ms=10)
        assert asker.receive().error == errno.ETIMEDOUT
        request = slow.receive()
        slow.send(request.agent, request.response())
        asker.send(agent, directed(GET, NODE_INFO, [1], tid=2), timeout_ms=0)
        wait_for(lambda: bare.stats().totals["late_responses"] == 2, "both responses")
        assert not asker.is_readable()

    def test_bad_writes_fail_at_once(self, open_port: OpenPort) -> None:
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
    def test_the_fd_is_readable_just_while_a_mad_waits(self, open_port: OpenPort, count: int) -> None:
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

    def test_the_header_grows_when_a_port_is_opened(self, bare: Simulator) -> None:
        show = "print(c.umad_size(), c.umad_get_mad(None))"
        output = bare.run(*python(f"{show}; c.umad_open_port(None, 0); {show}"), check=True).stdout
        assert output.split() == ["56", "56", "64", "64"]

    def test_stats_count_by_node_class_method_and_attribute(self, bare: Simulator) -> None:
        bare.run("smpquery", "-D", "switchinfo", "0,1", host="h3", check=True)
        for _ in range(2):
            bare.run("smpquery", "-D", "nodeinfo", "0,1", check=True)
        stats = bare.stats()
        assert stats.sent("h0", DIRECTED, GET, NODE_INFO) == 2
        assert stats.sent("h3") == stats.sent(attribute=SWITCH_INFO) == 1
        assert stats.sent(method=SET) == 0


@pytest.mark.usefixtures("sim")
class TestRmpp:
    @staticmethod
    def answer_with_table(server: Port, asker: Port, table: bytes, rmpp: bool = True, **how: Any) -> None:
        server.register(SA, GET_TABLE, rmpp=True)
        agent = asker.register(SA, rmpp=rmpp)
        asker.send(agent, make_mad(SA, GET_TABLE, PATH_RECORD), server.lid, PATIENCE_MS)
        request = server.receive()
        server.send(request.agent, rmpp_message(request.response(), table), request.lid, **how)

    @pytest.mark.parametrize("size", [0, 64, 200, 201, 400, 65 * 200, 1_000_008])
    def test_a_table_arrives_with_its_exact_length(self, open_port: OpenPort, size: int) -> None:
        asker, table = open_port("h9"), random.Random(size).randbytes(size)
        self.answer_with_table(open_port("h1"), asker, table)
        assert asker.receive(256 + size).mad[SA_HEADER:] == table

    def test_a_short_buffer_leaves_the_message_queued(self, open_port: OpenPort) -> None:
        asker = open_port("h1")
        self.answer_with_table(open_port("h1"), asker, b"x" * 1000)
        assert asker.try_receive(256, PATIENCE_MS)[:2] == (-errno.ENOSPC, SA_HEADER + 1000)
        assert asker.try_receive(255)[0] == -errno.EINVAL
        assert asker.is_readable()
        assert asker.receive(SA_HEADER + 1000).mad[SA_HEADER:] == b"x" * 1000
        assert not asker.is_readable()

    def test_a_request_can_be_segmented_too(self, open_port: OpenPort) -> None:
        server, asker, data = open_port("h1"), open_port("h9"), random.Random(1).randbytes(900)
        server.register(SA, GET_MULTI, rmpp=True)
        message = rmpp_message(make_mad(SA, GET_MULTI, PATH_RECORD), data)
        asker.send(asker.register(SA, rmpp=True), message, server.lid, PATIENCE_MS)
        request = server.receive(1000)
        assert request.mad[SA_HEADER:] == data
        server.send(request.agent, rmpp_message(request.response(), data[::-1]), request.lid)
        assert asker.receive(1000).mad[SA_HEADER:] == data[::-1]

    def test_an_unacknowledged_table_is_resent_and_times_out(self, open_port: OpenPort) -> None:
        server, asker = open_port("h1"), open_port("h9")
        self.answer_with_table(server, asker, bytes(1000), rmpp=False, timeout_ms=20, retries=1)
        assert [int.from_bytes(asker.receive().mad[28:32]) for _ in range(2)] == [1, 1]
        failure = server.receive()
        assert (failure.error, len(failure.mad)) == (errno.ETIMEDOUT, 24)


class TestIssm:
    def test_it_has_one_holder_and_sets_is_sm(self, bare: Simulator, open_port: OpenPort) -> None:
        port = open_port("h0")
        assert not is_sm(port)
        held = open_issm(bare, "h0")
        assert is_sm(port)
        assert open_issm(bare, "h0") == -errno.EAGAIN
        os.close(open_issm(bare, "h1"))
        os.close(held)
        assert not is_sm(port)

    def test_a_blocking_open_waits_for_the_holder(self, bare: Simulator, open_port: OpenPort) -> None:
        held = open_issm(bare, "h0")
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(open_issm, bare, "h0", 0)
            with pytest.raises(TimeoutError):
                waiting.result(0.1)
            os.close(held)
            held = waiting.result()
        assert is_sm(open_port("h0"))
        os.close(held)

    @pytest.mark.parametrize("other_nodes", [1, 9], ids=["a slot is free", "no slot is free"])
    def test_a_killed_holder_gives_it_up(
        self, bare: Simulator, open_port: OpenPort, other_nodes: int
    ) -> None:
        port, asker, *_ = (open_port(f"h{index}") for index in range(1 + other_nodes))
        hold = "p = ctypes.create_string_buffer(99); c.umad_get_issm_path(None, 0, p, 99)\n"
        with started(bare, *python(hold + "os.open(p.value, os.O_RDWR); signal.pause()")):
            wait_for(lambda: is_sm(port), "IsSM")
        assert not is_sm(port)
        assert asker.ask(directed(GET, SM_INFO, [1, 1])).status == 0x000C


class TestOverlay:
    @staticmethod
    def set_port_info(port: Port, path: list[int], number: int, changes: dict[int, int]) -> None:
        mad = directed(SET, PORT_INFO, path, modifier=number)
        data = port.ask(directed(GET, PORT_INFO, path, modifier=number)).data
        data[32:34] = b"\0\0"  # Leaves the port's states alone.
        for offset, value in changes.items():
            data[offset] = value
        mad[64:128] = data
        reply = port.ask(mad)
        assert reply.status == 0
        assert {offset: reply.data[offset] for offset in changes} == changes

    @pytest.mark.parametrize("route", ["-D 0,1,5,2,2", "-D 0,1,8,2,2", "{lid}"])
    def test_a_host_port_keeps_its_fields(self, sim: Simulator, open_port: OpenPort, route: str) -> None:
        self.set_port_info(open_port("h0"), [1, 6, 2, 2], 0, {7: 0x42, 36: 0x30, 51: 9})
        *options, address = route.format(lid=open_port("h5").lid).split()
        output = sim.run("smpquery", "-K", *options, "portinfo", address, "1", host="h9", check=True).stdout
        assert int(field(output, "Mkey"), 16) == 0x42
        assert field(output, "NeighborMTU") == "1024"
        assert field(output, "SubnetTimeout") == "9"

    def test_a_switch_keeps_its_fields_port_by_port(self, bare: Simulator, open_port: OpenPort) -> None:
        port = open_port("h0")
        self.set_port_info(port, [1, 5, 2], 3, {43: 0x4C})
        mad = directed(SET, SWITCH_INFO, [1, 6, 2])
        mad[64 + 18 : 64 + 20] = b"\xc0\x07"
        port.ask(mad)

        def read(name: str, *query: str) -> str:
            return field(bare.run("smpquery", "-D", *query, host="h4", check=True).stdout, name)

        assert read("PartEnforceInb", "portinfo", "0,1", "3") == "1"
        assert read("PartEnforceOutb", "portinfo", "0,1", "3") == "1"
        assert read("PartEnforceInb", "portinfo", "0,1", "4") == "0"
        assert read("MulticastFDBTop", "switchinfo", "0,1") == "0xc007"
        assert read("MulticastFDBTop", "switchinfo", "0,1,5") == "0x0000"

    def test_fields_follow_a_host_that_is_moved(self, bare: Simulator, open_port: OpenPort) -> None:
        port = open_port("h0")
        self.set_port_info(port, [1, 2], 0, {51: 1})
        self.set_port_info(port, [1, 3], 0, {51: 2})
        for line in ('Unlink "h1"', 'Unlink "h2"', 'Link "h2"[1] "leaf0"[2]'):
            bare.console(line)
        port.ask(directed(GET, NODE_INFO, [1, 2]))
        assert port.ask(directed(GET, PORT_INFO, [1, 2])).data[51] == 2

    def test_a_cleared_host_forgets(self, sim: Simulator, open_port: OpenPort) -> None:
        port = open_port("h0")
        assert port.ask(directed(GET, PORT_INFO, [1, 2])).data[51] == 18
        sim.console('Clear "h1"')
        sim.console('Link "h1"[1] "leaf0"[2]')
        assert port.ask(directed(GET, PORT_INFO, [1, 2])).data[51] == 31

    def test_a_manager_that_walks_the_fabric_costs_no_probes(self, sim: Simulator) -> None:
        stats = sim.stats()
        assert stats.sent(method=SET, attribute=PORT_INFO) > 0
        assert stats.totals["probes"] == 0


class TestLifetime:
    @staticmethod
    def has_daemon(sim: Simulator) -> bool:
        return is_bound(f"{sim.name}:kernel")

    def test_the_daemon_starts_on_demand_and_ends_when_idle(self, bare: Simulator) -> None:
        bare.kernel.terminate()
        assert bare.kernel.wait() == 0
        with ThreadPoolExecutor(4) as pool:
            outputs = pool.map(lambda _: bare.run("ibswitches", check=True).stdout, range(4))
        assert [len(output.splitlines()) for output in outputs] == [8] * 4
        wait_for(lambda: not self.has_daemon(bare), "the daemon to end", 3)
        assert "Client" not in bare.console("Attached")

    def test_programs_see_the_device_go_when_ibsim_ends(self, bare: Simulator, open_port: OpenPort) -> None:
        port = open_port("h0")
        agent = port.register(DIRECTED)
        bare.ibsim.kill()
        bare.kernel.wait(3)
        assert port.try_receive(timeout_ms=PATIENCE_MS)[0] == -errno.EIO
        assert port.try_send(agent, directed(GET, NODE_INFO, [])) == errno.EIO
        failed = bare.run("ibnetdiscover", seconds=3)
        assert failed.returncode != 0
        assert failed.stderr.count(f"no ibsim is running with IBSIM_SOCKNAME={bare.name}") == 1

    def test_a_new_daemon_takes_over_from_a_killed_one(self, bare: Simulator, open_port: OpenPort) -> None:
        held = open_issm(bare, "h0")
        bare.kernel.kill()
        bare.kernel.wait()
        os.close(held)
        assert not is_sm(open_port("h0"))
        assert open_port("h1").ask(directed(GET, SM_INFO, [1, 1])).status == 0x000C

    def test_ten_nodes_can_be_in_use_at_once(self, bare: Simulator, open_port: OpenPort) -> None:
        ports = [open_port(f"h{index}") for index in range(10)]
        assert "all ten of ibsim's slots are taken" in bare.run("ibstat", host="h10").stderr
        ports[3].close()
        assert bare.run("ibstat", host="h10").returncode == 0

    def test_an_unknown_node_is_named(self, bare: Simulator) -> None:
        assert 'no node "h99"' in bare.run("ibstat", host="h99").stderr

    def test_sim_exec_becomes_the_command(self, bare: Simulator) -> None:
        with started(bare, "sh", "-c", "echo $$") as process:
            assert int(process.communicate()[0]) == process.pid

    def test_sim_exec_says_how_to_build(self, tmp_path: Path) -> None:
        env = os.environ | {"WEFT_BUILD_DIR": str(tmp_path)}
        done = subprocess.run([SIM_EXEC, "true"], env=env, capture_output=True, text=True, check=False)
        assert done.returncode == 1
        assert "cmake --build" in done.stderr


class TestStockPrograms:
    def test_diagnostics_see_what_opensm_set_up(self, bare: Simulator) -> None:
        def output(command: str, host: str = "h5") -> str:
            return bare.run(*command.split(), host=host, check=True).stdout

        with opensm(bare):
            status = output("ibstat")
            assert {"State: Active", "Rate: 200", "SM lid: 1"} <= {
                line.strip() for line in status.split("\n")
            }
            assert re.findall(r"Port GUID: (\w+)", status)[0] == field(output("smpquery -D NI 0"), "PortGuid")
            assert "Port 0:" in output("ibstat", host="leaf1")
            assert output("ibnetdiscover -l").count("\n") == 24
            assert "24 valid lids dumped" in output("ibroute -D 0,1")
            assert "SMINFO_MASTER" in output("sminfo")
            assert int(field(output("perfquery 1 1"), "PortXmitPkts")) > 0
            for host in ("h0", "h5"):
                assert output("saquery -p", host).count("PathRecord dump") == 24 * 24

    def test_osmtest_accepts_opensm(self, bare: Simulator) -> None:
        with opensm(bare):
            for flow in ("c", "v -t 100", "m -M1", "q"):
                done = bare.run("osmtest", "-i", "inventory", "-f", *flow.split(), host="h5", check=True)
                assert "PASS" in done.stdout

    def test_a_program_under_ibsim_run_gets_a_tables_first_segment(self, bare: Simulator) -> None:
        with opensm(bare):
            command = ["ibsim-run", "saquery", "NodeRecord", "1"]
            output = subprocess.check_output(command, env=bare.env("h5"), cwd=bare.dir, text=True)
        assert field(output, "NodeDescription") == "h0 mlx5_0"


class TestGenerator:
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
    def test_ibsim_loads_each_shape(self, shape: str, hosts: int, switches_by_cables: dict[int, int]) -> None:
        with Simulator(generate(shape, "--speed", "4xEDR")) as sim:
            ports = sim.run("ibnetdiscover", "-p", check=True).stdout.splitlines()
            assert "h0 mlx5_0" in sim.run("smpquery", "-D", "nodedesc", "0").stdout
        cabled = [line.split() for line in ports if " 4x EDR - " in line]
        assert sum(port[0] == "CA" for port in cabled) == hosts
        cables = Counter(port[3] for port in cabled if port[0] == "SW")
        assert Counter(cables.values()) == switches_by_cables

    def test_a_seed_fixes_a_random_fabric(self) -> None:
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
    def test_bad_arguments_are_explained(self, arguments: str, message: str) -> None:
        done = subprocess.run([FABRIC_GEN, *arguments.split()], capture_output=True, text=True, check=False)
        assert (done.returncode, done.stdout) == (2, "")
        assert message in done.stderr
