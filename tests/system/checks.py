"""What must hold of a fabric that weft manages, once weft has caught up."""

import time

import diagnostics
from soundness import assert_sound

WEFT_HOST = "h0"
SET, LINEAR_FORWARDING_TABLE = 0x02, 0x19
# Without sweeps, a test cannot pass on a change that only a sweep would find.
NO_SWEEPS = {"discovery.sweep_interval": 0}
QUICK_SWEEPS = {"discovery.sweep_interval": "200ms"}


def eventually(check, seconds=30):
    """Calls `check` until no assertion and no tool fails in it, and returns its result."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return check()
        except (AssertionError, RuntimeError, ConnectionError):
            if time.monotonic() > deadline:
                raise
        time.sleep(0.05)


def table_writes(sim):
    return sim.stats().sent(WEFT_HOST, method=SET, attribute=LINEAR_FORWARDING_TABLE)


def reason_codes(status):
    return [reason["code"] for reason in status["reasons"]]


def services(status):
    (instance,) = status["instances"]
    return {service["name"]: service for service in instance["services"]}


def assert_topology_agrees(topology, fabric):
    nodes = [(node["guid"], node["name"], node["type"], node["lid"]) for node in topology["nodes"]]
    assert sorted(nodes) == sorted((n.guid, n.name, n.type, n.lid) for n in fabric.nodes.values())
    links = [sorted((end["guid"], end["port"]) for end in link["ends"]) for link in topology["links"]]
    assert sorted(links) == sorted([near, far] for near, far in fabric.far_end.items() if near < far)


def assert_tables_agree(weft, tables):
    for guid, table in tables.items():
        shown = weft.rest.get(f"/nodes/{guid}/lft")
        assert (shown["lft_top"], shown["ports"]) == (table.top, table.as_list())


def assert_works(sim, *options):
    """Returns the fabric and its tables, as read by the stock tools with these options."""
    fabric, tables = diagnostics.ibnetdiscover(sim, *options), diagnostics.dump_fts(sim, *options)
    assert diagnostics.inactive_links(sim, *options) == []
    assert_sound(fabric, tables)
    return fabric, tables


def settled(sim, weft):
    """Waits until the fabric works, REST shows it as it is, and sm has nothing left to do."""

    def check():
        writes = table_writes(sim)
        fabric, tables = assert_works(sim)
        assert_topology_agrees(weft.rest.get("/topology"), fabric)
        assert_tables_agree(weft, tables)
        status = weft.rest.get("/status")
        assert status["ready"]
        assert status["counts"]["inactive_ports"] == 0
        assert not services(status)["sm"]["activity"]
        assert table_writes(sim) == writes
        return fabric, tables

    return eventually(check)
