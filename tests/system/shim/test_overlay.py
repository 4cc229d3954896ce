"""The fields that ibsim drops from a Set, and the shim keeps."""

import pytest
from simulator import Simulator

from shim.mads import (
    GET,
    NODE_INFO,
    PORT_INFO,
    SET,
    SWITCH_INFO,
    directed,
)
from shim.programs import field
from shim.umad import OpenPort, Port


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
def test_a_host_port_keeps_its_fields(routed: Simulator, open_port: OpenPort, route: str) -> None:
    set_port_info(open_port("h0"), [1, 6, 2, 2], 0, {7: 0x42, 36: 0x30, 51: 9})
    *options, address = route.format(lid=open_port("h5").lid).split()
    output = routed.run("smpquery", "-K", *options, "portinfo", address, "1", host="h9", check=True).stdout
    assert int(field(output, "Mkey"), 16) == 0x42
    assert field(output, "NeighborMTU") == "1024"
    assert field(output, "SubnetTimeout") == "9"


def test_a_switch_keeps_its_fields_port_by_port(sim: Simulator, open_port: OpenPort) -> None:
    port = open_port("h0")
    set_port_info(port, [1, 5, 2], 3, {43: 0x4C})
    mad = directed(SET, SWITCH_INFO, [1, 6, 2])
    mad[64 + 18 : 64 + 20] = b"\xc0\x07"
    port.ask(mad)

    def read(name: str, *query: str) -> str:
        return field(sim.run("smpquery", "-D", *query, host="h4", check=True).stdout, name)

    assert read("PartEnforceInb", "portinfo", "0,1", "3") == "1"
    assert read("PartEnforceOutb", "portinfo", "0,1", "3") == "1"
    assert read("PartEnforceInb", "portinfo", "0,1", "4") == "0"
    assert read("MulticastFDBTop", "switchinfo", "0,1") == "0xc007"
    assert read("MulticastFDBTop", "switchinfo", "0,1,5") == "0x0000"


def test_fields_follow_a_host_that_is_moved(sim: Simulator, open_port: OpenPort) -> None:
    port = open_port("h0")
    set_port_info(port, [1, 2], 0, {51: 1})
    set_port_info(port, [1, 3], 0, {51: 2})
    for line in ('Unlink "h1"', 'Unlink "h2"', 'Link "h2"[1] "leaf0"[2]'):
        sim.console(line)
    port.ask(directed(GET, NODE_INFO, [1, 2]))
    assert port.ask(directed(GET, PORT_INFO, [1, 2])).data[51] == 2


def test_a_cleared_host_forgets(routed: Simulator, open_port: OpenPort) -> None:
    port = open_port("h0")
    assert port.ask(directed(GET, PORT_INFO, [1, 2])).data[51] == 18
    routed.console('Clear "h1"')
    routed.console('Link "h1"[1] "leaf0"[2]')
    assert port.ask(directed(GET, PORT_INFO, [1, 2])).data[51] == 31


def test_a_manager_that_walks_the_fabric_costs_no_probes(routed: Simulator) -> None:
    stats = routed.stats()
    assert stats.sent(method=SET, attribute=PORT_INFO) > 0
    assert stats.totals["probes"] == 0
