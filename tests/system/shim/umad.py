"""Calls the shim's library from the test's own process."""

import ctypes
import os
import select
import struct
import sys
from collections.abc import Callable, Iterable
from functools import cache
from unittest import mock

from simulator import BUILD_DIR, Simulator

from shim.mads import (
    DIRECTED,
    GET,
    PERMISSIVE_LID,
    PORT_INFO,
    SA,
    SMP,
    Received,
    directed,
)

UMAD_HEADER = 64
PATIENCE_MS = 10_000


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


def open_issm(sim: Simulator, host: str, flags: int = os.O_NONBLOCK) -> int:
    """The fd, or the errno made negative."""
    path = ctypes.create_string_buffer(256)
    with mock.patch.dict(os.environ, sim.env(host)):
        assert umad().umad_get_issm_path(None, 0, path, len(path)) == 0
        fd: int = umad().open(path, os.O_RDWR | os.O_CLOEXEC | flags)
    return fd if fd >= 0 else -ctypes.get_errno()


def is_sm(port: Port) -> bool:
    return bool(port.ask(directed(GET, PORT_INFO, [])).data[23] & 0x02)
