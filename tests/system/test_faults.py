"""A bad node or a bad message is reported, and harms nothing else."""

import random

import pytest
from checks import NO_SWEEPS, QUICK_SWEEPS, assert_works, eventually, reason_codes, services, settled
from diagnostics import ibnetdiscover, saquery, sminfo
from shim import mads
from shim.umad import Port

STREAMS = ("readings", "subnet", "tables", "counters")
TOPICS = (
    *STREAMS,
    *(f"{name}.sync" for name in STREAMS),
    "status",
    "probe",
    "smp-activity",
    "lft",
    "rebalance",
)


def reported_places(status, code):
    reasons = (reason for reason in status["reasons"] if reason["code"] == code)
    return {(place["guid"], place["port"]) for reason in reasons for place in reason["places"]}


@pytest.mark.parametrize("name", ["h7", "spine2"])
def test_a_mute_node_is_reported_while_the_rest_comes_up_and_joins_once_it_answers(sim, start_weft, name):
    whole = ibnetdiscover(sim)
    mute = whole.node(name).guid
    sim.console(f'Error "{name}" 100')
    weft = start_weft(sim, settings=QUICK_SWEEPS).wait_up()

    status = weft.wait_status(
        lambda now: "node_not_answering" in reason_codes(now), "the node to be reported"
    )
    assert status["subnet"] == "degraded"
    facing = {near for near, far in whole.far_end.items() if far[0] == mute}
    assert reported_places(status, "node_not_answering") == facing
    fabric, _ = eventually(lambda: assert_works(sim, "--timeout=100"))
    assert fabric.nodes.keys() == whole.nodes.keys() - {mute}

    sim.console(f'Error "{name}" 0')
    weft.wait_status(lambda now: now["subnet"] == "up", "the node to be found")
    fabric, _ = settled(sim, weft)
    assert mute in fabric.nodes


def test_a_duplicate_guid_is_reported_with_both_places_and_kept_out(sim, start_weft):
    whole = ibnetdiscover(sim)
    guid = whole.node("h4").guid
    places = {whole.far_end[whole.node(name).guid, 1] for name in ("h4", "h9")}
    sim.console(f'Guid "h9" {guid}')
    weft = start_weft(sim, settings=NO_SWEEPS).wait_up()

    status = weft.wait_status(lambda now: "duplicate_guid" in reason_codes(now), "the GUID to be reported")
    assert status["subnet"] == "degraded"
    assert reported_places(status, "duplicate_guid") == places
    assert any(guid in reason["message"] for reason in status["reasons"])
    nodes = sorted(record["node_guid"] for record in saquery(sim, "NodeRecord"))
    assert nodes == sorted(whole.nodes.keys() - {whole.node("h9").guid})
    assert [link["state"] for link in weft.rest.get("/topology")["links"]] == ["active"] * 31

    # Whichever of the two was let in, the other must take its place.
    let_in = weft.rest.get(f"/nodes/{guid}")["name"].split()[0]
    sim.console(f'Unlink "{let_in}"')
    weft.wait_status(lambda now: now["subnet"] == "up", "the report to end")
    fabric, _ = settled(sim, weft)
    assert guid in fabric.nodes


def test_nonsensical_mads_are_counted_and_end_no_service(sim, start_weft, cleanup):
    weft = start_weft(sim, settings=NO_SWEEPS).wait_up()
    pids, master = weft.processes(), sminfo(sim)
    port = Port(sim.env("h5"))
    cleanup.callback(port.close)
    chance = random.Random(1)
    requests = {
        mads.SMP: [(mads.TRAP, mads.NOTICE), (mads.TRAP, mads.SM_INFO), (mads.GET, mads.SM_INFO)],
        mads.SA: [
            (method, record) for method in (mads.GET, mads.GET_TABLE) for record in (0x11, 0x35, 0x7777)
        ],
    }
    for mgmt_class, kinds in requests.items():
        agent = port.register(mgmt_class)
        for tid, (method, attribute) in enumerate(kinds * 8, start=1):
            mad = mads.make_mad(mgmt_class, method, attribute, tid)
            mad[48:] = chance.randbytes(len(mad) - 48)
            port.send(agent, mad, master["lid"])

    def both_have_counted(status):
        sm, sa = (services(status)[name]["counts"] for name in ("sm", "sa"))
        # A query that makes no sense is owed an answer, if only an error. A trap that is no Notice is not.
        return sm["bad_mads"] >= 8 and sa["queries_answered"] + sa["bad_mads"] == 8 * len(requests[mads.SA])

    weft.wait_status(both_have_counted, "sm and sa to count the MADs")
    sim.console('Unlink "leaf1"[5]')
    fabric, _ = settled(sim, weft)
    assert sminfo(sim) == master
    assert len(saquery(sim, "NodeRecord")) == len(fabric.nodes)
    assert weft.processes() == pids


def test_bad_bus_messages_are_counted_and_end_no_service(sim, start_weft):
    weft = start_weft(sim, settings=NO_SWEEPS).wait_up()
    pids, pod = weft.processes(), weft.rest.get("/status")["master"]["port_guid"]
    client = weft.subscribe()
    chance = random.Random(1)
    payloads = [
        b"",
        b"\xff" * 11,
        b'{"type": "json"}',
        *(chance.randbytes(size) for size in (3, 40, 100_000)),
    ]
    for topic in TOPICS:
        for payload in payloads:
            client.publish(f"weft.internal.default.{pod}.{topic}", payload)
            client.publish(f"weft.internal.default.no-guid.{topic}", payload)
    client.flush()

    def all_have_counted(status):
        return all(
            each["counts"]["bad_bus_messages"] for each in (*services(status).values(), status["gateway"])
        )

    weft.wait_status(all_have_counted, "every service to count bad messages")
    sim.console('Unlink "leaf1"[5]')
    settled(sim, weft)
    assert weft.processes() == pids
