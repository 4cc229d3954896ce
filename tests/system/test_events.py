"""What a NATS subscriber hears, held against what happened on the switches."""

import diagnostics
import pytest
from checks import LINEAR_FORWARDING_TABLE, NO_SWEEPS, eventually, settled, table_writes
from diagnostics import changed_blocks, ibroute
from simulator import generate


def blocks_heard(sim, listener, writes_before):
    """Waits until there is an lft.block event for each write since then, and no more."""

    def check():
        events = listener.events("lft.block")
        assert len(events) == table_writes(sim) - writes_before
        return events

    return eventually(check)


def ends_of(event):
    return {(end["name"], end["port"]) for end in event["ends"]}


@pytest.fixture
def watch(start_watched_weft):
    def start(sim):
        weft, listener = start_watched_weft(sim, settings=NO_SWEEPS)
        weft.wait_up()
        listener.wait_event("subnet.up")
        return weft, listener

    return start


def test_the_first_sweep_announces_the_subnet_and_no_table_link_or_node(sim, watch):
    weft, listener = watch(sim)
    fabric, _ = settled(sim, weft)
    listener.flush()
    assert table_writes(sim) >= 8
    assert {event["type"] for event in listener.events()} - {"sm.trap"} == {"sm.role", "subnet.up"}
    (up,) = listener.events("subnet.up")
    assert (up["nodes"], up["switches"], up["links"]) == (24, 8, 32)
    role = listener.events("sm.role")[-1]
    assert (role["role"], role["master"]["port_guid"]) == ("master", fabric.node("h0").port_guid)


def test_a_pulled_cable_gives_an_event_for_each_write_and_names_exactly_the_changed_blocks(start_sim, watch):
    sim = start_sim(generate("ft2 16 16"))
    weft, listener = watch(sim)
    fabric, _ = settled(sim, weft)
    before, writes_before = ibroute(sim, fabric), table_writes(sim)

    sim.console('Unlink "leaf5"[12]')
    settled(sim, weft)

    after = ibroute(sim, fabric)
    events = blocks_heard(sim, listener, writes_before)
    changed = changed_blocks(before, after)
    assert 0 < len(changed) < 3 * len(after)
    last_heard = {(event["switch_guid"], event["block"]): event["ports"] for event in events}
    assert last_heard == {(guid, index): after[guid].block(index) for guid, index in changed}
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    assert listener.events("lft.top") == []
    assert weft.rest.get(f"/nodes/{fabric.node('leaf5').guid}/lft")["seq"] == len(events)


def test_a_lost_write_gives_no_event_until_the_switch_takes_it(sim, watch):
    weft, listener = watch(sim)
    fabric, before = settled(sim, weft)
    deaf = fabric.node("leaf1").guid

    def heard_of_it():
        return [event for event in listener.events("lft.block") if event["switch_guid"] == deaf]

    sim.console(f'Error "leaf1" 100 {LINEAR_FORWARDING_TABLE}')  # It drops only MADs for its table.
    sim.console('Unlink "leaf1"[5]')
    status = weft.wait_status(lambda now: "leaf1" in str(now["reasons"]), "the switch to be reported")
    listener.flush()
    assert status["subnet"] == "degraded"
    assert heard_of_it() == []

    sim.console('Error "leaf1" 0')
    _, after = settled(sim, weft)
    assert after[deaf] != before[deaf]
    listener.wait_event(
        "lft.block", lambda e: e["switch_guid"] == deaf and e["ports"] == after[deaf].block(0)
    )
    weft.wait_status(lambda now: now["subnet"] == "up", "the report to end")


def test_a_new_lid_gives_lft_top_from_each_switch_whose_top_it_raised(sim, watch):
    sim.console('Unlink "h15"')
    weft, listener = watch(sim)
    fabric, _ = settled(sim, weft)
    before = ibroute(sim, fabric)

    sim.console('ReLink "h15"')
    fabric, _ = settled(sim, weft)

    raised = [(guid, now.top) for guid, now in ibroute(sim, fabric).items() if now.top > before[guid].top]
    assert len(raised) == 8

    def check():
        assert sorted((e["switch_guid"], e["lft_top"]) for e in listener.events("lft.top")) == sorted(raised)

    eventually(check)


def test_a_cable_that_goes_and_returns_gives_a_trap_and_one_link_event_each_time(sim, watch):
    weft, listener = watch(sim)
    sim.console('Unlink "leaf1"[6]')
    settled(sim, weft)
    sim.console('ReLink "leaf1"[6]')
    fabric, _ = settled(sim, weft)

    up = listener.wait_event("link.up")
    events = listener.events("link.down", "link.up", "node.added", "node.removed")
    cable = {("leaf1", 6), ("spine1", 2)}
    assert [(event["type"], ends_of(event)) for event in events] == [("link.down", cable), ("link.up", cable)]
    assert (up["width"], up["speed"], up["speed_name"]) == (4, 200, "HDR")
    lower_guid = min(fabric.node("leaf1").guid, fabric.node("spine1").guid)
    assert f"weft.v1.default.link.up.{lower_guid}" in [message.subject for message in listener.messages]
    trap = listener.wait_event("sm.trap", lambda event: event["number"] == 128)
    assert trap["node"]["name"] in ("leaf1", "spine1")


def test_a_switch_that_goes_and_returns_takes_its_hosts_and_cables_along(sim, watch):
    weft, listener = watch(sim)
    names = sorted(["leaf2", *(f"h{number} mlx5_0" for number in range(8, 12))])

    def assert_heard(node_event, link_event):
        assert sorted(event["node"]["name"] for event in listener.events(node_event)) == names
        ends = [end for event in listener.events(link_event) for end in ends_of(event) if end[0] == "leaf2"]
        assert sorted(port for _, port in ends) == list(range(1, 9))

    sim.console('Unlink "leaf2"')
    settled(sim, weft)
    eventually(lambda: assert_heard("node.removed", "link.down"))
    sim.console('ReLink "leaf2"')
    settled(sim, weft)
    eventually(lambda: assert_heard("node.added", "link.up"))


def test_a_name_stays_out_of_subjects_and_keeps_json_valid(start_sim, watch, tmp_path):
    path = tmp_path / "names.topo"
    path.write_bytes(generate("ft2 8 4").encode().replace(b"h7 mlx5_0", b"a.b * > \\ \xff\xc3"))
    sim = start_sim(path)
    weft, listener = watch(sim)
    (guid,) = (n.guid for n in diagnostics.ibnetdiscover(sim).hosts() if n.name.startswith("a.b"))
    name = weft.rest.get(f"/nodes/{guid}")["name"]
    assert name.startswith("a.b * > \\ ")

    sim.console('Unlink "h7"')
    assert listener.wait_event("node.removed")["node"] == {"guid": guid, "name": name, "type": "ca"}
    subjects = [message.subject for message in listener.messages if "node.removed" in message.subject]
    assert subjects == [f"weft.v1.default.node.removed.{guid}"]
