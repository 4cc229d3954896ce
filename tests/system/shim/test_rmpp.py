"""Messages longer than one MAD."""

import errno
import random
from typing import Any

import pytest

from shim.mads import (
    GET_MULTI,
    GET_TABLE,
    PATH_RECORD,
    SA,
    SA_HEADER,
    make_mad,
    rmpp_message,
)
from shim.umad import PATIENCE_MS, OpenPort, Port

pytestmark = pytest.mark.usefixtures("routed")


def answer_with_table(server: Port, asker: Port, table: bytes, rmpp: bool = True, **how: Any) -> None:
    server.register(SA, GET_TABLE, rmpp=True)
    agent = asker.register(SA, rmpp=rmpp)
    asker.send(agent, make_mad(SA, GET_TABLE, PATH_RECORD), server.lid, PATIENCE_MS)
    request = server.receive()
    server.send(request.agent, rmpp_message(request.response(), table), request.lid, **how)


@pytest.mark.parametrize("size", [0, 64, 200, 201, 400, 65 * 200, 1_000_008])
def test_a_table_arrives_with_its_exact_length(open_port: OpenPort, size: int) -> None:
    asker, table = open_port("h9"), random.Random(size).randbytes(size)
    answer_with_table(open_port("h1"), asker, table)
    assert asker.receive(256 + size).mad[SA_HEADER:] == table


def test_a_short_buffer_leaves_the_message_queued(open_port: OpenPort) -> None:
    asker = open_port("h1")
    answer_with_table(open_port("h1"), asker, b"x" * 1000)
    assert asker.try_receive(256, PATIENCE_MS)[:2] == (-errno.ENOSPC, SA_HEADER + 1000)
    assert asker.try_receive(255)[0] == -errno.EINVAL
    assert asker.is_readable()
    assert asker.receive(SA_HEADER + 1000).mad[SA_HEADER:] == b"x" * 1000
    assert not asker.is_readable()


def test_a_request_can_be_segmented_too(open_port: OpenPort) -> None:
    server, asker, data = open_port("h1"), open_port("h9"), random.Random(1).randbytes(900)
    server.register(SA, GET_MULTI, rmpp=True)
    message = rmpp_message(make_mad(SA, GET_MULTI, PATH_RECORD), data)
    asker.send(asker.register(SA, rmpp=True), message, server.lid, PATIENCE_MS)
    request = server.receive(1000)
    assert request.mad[SA_HEADER:] == data
    server.send(request.agent, rmpp_message(request.response(), data[::-1]), request.lid)
    assert asker.receive(1000).mad[SA_HEADER:] == data[::-1]


def test_an_unacknowledged_table_is_resent_and_times_out(open_port: OpenPort) -> None:
    server, asker = open_port("h1"), open_port("h9")
    answer_with_table(server, asker, bytes(1000), rmpp=False, timeout_ms=20, retries=1)
    assert [int.from_bytes(asker.receive().mad[28:32]) for _ in range(2)] == [1, 1]
    failure = server.receive()
    assert (failure.error, len(failure.mad)) == (errno.ETIMEDOUT, 24)
