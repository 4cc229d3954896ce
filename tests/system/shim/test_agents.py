"""Who may register for what, and who gets which MAD."""

import ctypes
import errno

from simulator import Simulator

from shim.mads import (
    DIRECTED,
    GET,
    GET_TABLE,
    PATH_RECORD,
    RESPONSE,
    SA,
    SET,
    SM_INFO,
    SMP,
    TRAP,
    directed,
    make_mad,
)
from shim.umad import PATIENCE_MS, OpenPort, method_mask, umad


def test_a_method_has_one_owner_on_a_port(open_port: OpenPort) -> None:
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


def test_unregistering_or_closing_frees_a_method_at_once(open_port: OpenPort) -> None:
    first, second = open_port("h0"), open_port("h0")
    assert umad().umad_unregister(first.fd, first.register(SMP, GET)) == 0
    assert second.register(SMP, GET) == 0
    second.close()
    assert first.register(SMP, GET) == 0


def test_bad_registrations_are_refused(open_port: OpenPort) -> None:
    port = open_port("h0")
    assert port.register(SMP, rmpp=True) == -errno.EINVAL
    assert port.register(0x60) == -errno.EINVAL
    assert [port.register(SMP) for _ in range(33)] == [*range(32), -errno.ENOMEM]


def test_a_request_goes_to_its_owner_and_the_response_to_its_asker(open_port: OpenPort) -> None:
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
    routed: Simulator, open_port: OpenPort
) -> None:
    target, asker = open_port("h5"), open_port("h1")
    assert asker.ask(directed(GET, SM_INFO, [1, 5, 2, 2])).status == 0x000C
    refusal = asker.ask(make_mad(SA, SET, PATH_RECORD), target.lid)
    assert (refusal.mad[3], refusal.status) == (GET | RESPONSE, 0x000C)
    asker.send(asker.register(SA), make_mad(SA, GET_TABLE, PATH_RECORD), target.lid, timeout_ms=20)
    assert asker.receive().error == errno.ETIMEDOUT


def test_each_trap_reaches_the_owner_although_all_have_tid_0(routed: Simulator, open_port: OpenPort) -> None:
    manager = open_port("h0")
    manager.register(SMP, TRAP)
    routed.console('Unlink "h2"')
    routed.console('Unlink "h3"')
    traps = [manager.receive(), manager.receive()]
    assert [(trap.tid, int.from_bytes(trap.data[4:6])) for trap in traps] == [(0, 128)] * 2
