"""Unmodified infiniband-diags and the REST API tell the same story."""

import ipaddress

import diagnostics
import pytest
from checks import assert_tables_agree, assert_topology_agrees, assert_works, eventually
from diagnostics import fields, saquery, tool
from simulator import Simulator, generate
from weft import Weft

PREFIX = 0xFEC0_0000_0000_0042
SETTINGS = {"perf.interval": "100ms", "sm.priority": 7, "sm.subnet_prefix": hex(PREFIX)}
EXACTLY = 0x80
RATE_2_5, RATE_100 = 2, 16


@pytest.fixture(scope="module")
def sim():
    """Its 80 LIDs take two table blocks. Every cable is 4xEDR but that of h20."""
    lines = generate("ft2 16 8 --speed 4xEDR").splitlines(keepends=True)
    slow_ends = ('"leaf2"[5]', '"h20"[1]')
    slowed = (line.replace("4xEDR", "1xSDR") if any(e in line for e in slow_ends) else line for line in lines)
    with Simulator("".join(slowed)) as sim:
        yield sim


@pytest.fixture(scope="module")
def weft(sim):
    with Weft(sim, settings=SETTINGS) as weft:
        yield weft.wait_up()


@pytest.fixture(scope="module")
def fabric(sim, weft):
    return diagnostics.ibnetdiscover(sim)


def test_the_fabric_works_as_soon_as_the_subnet_is_announced(sim, weft):
    fabric, _ = assert_works(sim)
    assert (len(fabric.hosts()), len(fabric.switches())) == (64, 16)
    assert weft.rest.get("/status")["ready"]


def test_ibnetdiscover_finds_the_same_nodes_lids_and_cables(weft, fabric):
    assert_topology_agrees(weft.rest.get("/topology"), fabric)


def test_ibnetdiscover_finds_the_same_widths_and_speeds(weft, fabric):
    links = weft.rest.get("/topology")["links"]
    rates = {
        (e["guid"], e["port"]): (link["width"], link["speed_name"]) for link in links for e in link["ends"]
    }
    assert rates == fabric.rate
    assert {(link["width"], link["speed"]) for link in links} == {(4, 100), (1, 2.5)}


def test_ibroute_reads_the_same_tables(sim, weft, fabric):
    tables = diagnostics.ibroute(sim, fabric)
    assert len(tables) == 16
    assert_tables_agree(weft, tables)


def test_sminfo_names_the_same_master(sim, weft, fabric):
    home = fabric.node("h0")
    master = {"lid": home.lid, "port_guid": home.port_guid, "priority": 7}
    assert diagnostics.sminfo(sim) == master | {"state": "MASTER"}
    status = weft.rest.get("/status")
    assert (status["role"], status["master"]) == ("master", master | {"name": home.name})


def test_saquery_lists_the_same_nodes(sim, weft):
    records = [(r["node_guid"], int(r["lid"]), r["NodeDescription"]) for r in saquery(sim, "NodeRecord")]
    nodes = [(node["guid"], node["lid"], node["name"]) for node in weft.rest.get("/topology")["nodes"]]
    assert sorted(records) == sorted(nodes)


@pytest.mark.parametrize(("name", "number"), [("h9", 1), ("h20", 1), ("leaf2", 5), ("spine3", 8)])
def test_saquery_describes_a_port_as_rest_does(sim, weft, fabric, name, number):
    node = fabric.node(name)
    (record,) = saquery(sim, "PortInfoRecord", f"{node.lid}/{number}")
    port = weft.rest.get(f"/nodes/{node.guid}/ports/{number}")
    assert record["LinkState"].lower() == port["state"] == "active"
    assert record["LinkWidthActive"] == f"{port['width']}X"
    assert int(record["NeighborMTU"]) == port["mtu"]


def test_hosts_get_the_configured_prefix_and_the_default_partition(sim, fabric):
    lid = fabric.node("h9").lid
    port = fields(tool(sim, "smpquery", "portinfo", lid, 1))
    assert (int(port["GidPrefix"], 16), int(port["SMLid"])) == (PREFIX, fabric.node("h0").lid)
    assert tool(sim, "smpquery", "pkeys", lid, 1).split()[:2] == ["0:", "0xffff"]


@pytest.mark.parametrize(("target", "rate"), [("h63", RATE_100), ("h20", RATE_2_5)])
def test_a_path_has_the_addresses_in_rest_and_the_rate_of_its_slowest_cable(sim, weft, target, rate):
    ends = [weft.rest.get(f"/nodes/{name}/ports/1") for name in ("h9", target)]
    (path,) = saquery(sim, "-p", "--src-to-dst", f"{ends[0]['lid']}:{ends[1]['lid']}")
    gids = [ipaddress.IPv6Address(PREFIX << 64 | int(end["guid"], 16)) for end in ends]
    assert [ipaddress.IPv6Address(path[key]) for key in ("sgid", "dgid")] == gids
    assert int(path["rate"], 16) == EXACTLY | rate
    assert 128 << (int(path["mtu"], 16) - EXACTLY) == min(end["mtu"] for end in ends)


@pytest.mark.parametrize(("name", "number"), [("h9", 1), ("leaf3", 12)])
def test_perfquery_reads_the_same_errors(sim, weft, fabric, name, number):
    planted = {
        "symbol_errors": ("SymbolErrorCounter", 41),
        "link_downed": ("LinkDownedCounter", 3),
        "rcv_errors": ("PortRcvErrors", 17),
        "xmit_discards": ("PortXmitDiscards", 900),
    }
    for field, value in planted.values():
        sim.console(f'PerformanceSet "{name}"[{number}] PortCounters.{field}={value}')
    node = fabric.node(name)

    def check():
        shown = weft.rest.get(f"/nodes/{node.guid}/ports/{number}/counters")["counters"]
        read = fields(tool(sim, "perfquery", node.lid, number))
        for counter, (field, value) in planted.items():
            assert shown[counter] == int(read[field]) == value

    eventually(check)


def test_perfquery_reads_the_same_traffic_in_words_of_four_bytes(sim, weft, fabric):
    node, planted = fabric.node("h33"), 1 << 40
    sim.console(f'PerformanceSet "h33"[1] PortCountersExtended.PortXmitData={planted}')

    def words_in_rest():
        words = weft.rest.get(f"/nodes/{node.guid}/ports/1/counters")["counters"]["xmit_bytes"] / 4
        assert words >= planted
        return words

    # Each poll is traffic too, so the counter never stands still.
    assert eventually(words_in_rest) <= int(fields(tool(sim, "perfquery", "-x", node.lid, 1))["PortXmitData"])


def test_every_linked_port_has_counters(weft, fabric):
    def check():
        samples = weft.rest.get("/counters?limit=1000")["items"]
        assert sorted((sample["node"]["guid"], sample["port"]) for sample in samples) == sorted(
            fabric.far_end
        )

    eventually(check)
