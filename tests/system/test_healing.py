"""Cables, hosts and switches come and go, and the tables on the switches end up sound."""

import random

import pytest
from checks import LINEAR_FORWARDING_TABLE, NO_SWEEPS, QUICK_SWEEPS, reason_codes, settled, table_writes
from diagnostics import changed_blocks
from simulator import generate, wait_for
from soundness import host_routes, link_loads

BURSTS = 6
CHANGES_IN_A_BURST = 8
# Fewer than the cables of any switch below, so that the fabric stays in one piece.
MOST_CABLES_OUT = 2


def busiest(fabric, tables):
    return max(link_loads(fabric, tables).values())


def cables_between_switches(fabric):
    """One end of each, as ibsim's console names it."""
    switches = {switch.guid for switch in fabric.switches()}
    ends = (near for near, far in fabric.far_end.items() if near < far and {near[0], far[0]} <= switches)
    return sorted(f'"{fabric.nodes[guid].name}"[{port}]' for guid, port in ends)


@pytest.mark.parametrize("flap_hold", ["0", "10s"])
@pytest.mark.parametrize("shape", ["ft3 6 3", "torus 4 3 2", "random 10 4 2"])
def test_cables_pulled_and_replugged_in_quick_succession_end_sound(start_sim, start_weft, shape, flap_hold):
    sim = start_sim(generate(shape))
    # A trap is lost when its way to the manager is cut as well. Only a sweep finds that change.
    weft = start_weft(sim, settings=QUICK_SWEEPS | {"sm.flap_hold": flap_hold}).wait_up()
    whole, _ = settled(sim, weft)
    pids = weft.processes()
    listener = weft.subscribe("weft.v1.default.lft.block.*")
    chance = random.Random(f"{shape} {flap_hold}")
    cables, out = chance.sample(cables_between_switches(whole), 6), []

    for _ in range(BURSTS):
        for _ in range(CHANGES_IN_A_BURST):
            cable = chance.choice(out if len(out) == MOST_CABLES_OUT else cables)
            heard = len(listener.messages)
            sim.console(f"{'ReLink' if cable in out else 'Unlink'} {cable}")
            (out.remove if cable in out else out.append)(cable)
            if chance.random() < 0.5:
                # The next change then meets a repair whose first write is just done.
                listener.await_more_than(heard, seconds=0.05)
        fabric, _ = settled(sim, weft)
        assert len(fabric.far_end) == len(whole.far_end) - 2 * len(out)
        assert fabric.lids() == whole.lids()
    assert weft.processes() == pids


def test_changes_that_arrive_while_a_repair_is_stuck_end_sound(start_sim, start_weft):
    sim = start_sim(generate("ft3 6 3"))
    weft = start_weft(sim, settings=QUICK_SWEEPS).wait_up()
    whole, _ = settled(sim, weft)
    listener, writes = weft.subscribe(), table_writes(sim)

    sim.console(f'Error "leaf4" 100 {LINEAR_FORWARDING_TABLE}')
    sim.console('Unlink "leaf4"[4]')
    wait_for(lambda: table_writes(sim) > writes, "the repair to begin")
    for change in ('Unlink "leaf4"[5]', 'ReLink "leaf4"[4]', 'Unlink "spine0"[4]'):
        sim.console(change)
    wait_for(lambda: len(listener.events("link.down")) >= 3, "weft to see the changes")
    assert "leaf4" not in {event["switch_name"] for event in listener.events("lft.block")}
    sim.console('Error "leaf4" 0')

    fabric, _ = settled(sim, weft)
    assert len(fabric.far_end) == len(whole.far_end) - 4


def test_a_pulled_cable_moves_no_intact_path_and_takes_load_again_when_it_returns(start_sim, start_weft):
    sim = start_sim(generate("ft3 6 6"))
    weft = start_weft(sim, settings=NO_SWEEPS).wait_up()
    whole, first_tables = settled(sim, weft)
    before = host_routes(whole, first_tables)
    end = (whole.node("leaf7").guid, 5)
    cable = {end, whole.far_end[end]}

    sim.console('Unlink "leaf7"[5]')
    after = host_routes(*settled(sim, weft))
    moved = {pair for pair in before if after[pair] != before[pair]}
    assert moved
    assert moved == {pair for pair, ends in before.items() if cable.intersection(ends)}

    sim.console('ReLink "leaf7"[5]')
    fabric, tables = settled(sim, weft)
    assert all(link_loads(fabric, tables)[each] for each in cable)
    assert busiest(fabric, tables) == busiest(whole, first_tables)


@pytest.mark.parametrize("leave", ["Unlink", "Clear"], ids=["unplugged", "rebooted"])
def test_a_host_that_goes_and_returns_keeps_its_lid_and_costs_no_table_write(sim, start_weft, leave):
    weft = start_weft(sim, settings=NO_SWEEPS).wait_up()
    before = settled(sim, weft)
    writes = table_writes(sim)

    sim.console(f'{leave} "h9"')
    assert len(settled(sim, weft)[0].hosts()) == 15
    sim.console('ReLink "h9"')

    assert settled(sim, weft) == before
    assert table_writes(sim) == writes


@pytest.mark.parametrize("switch", ["spine0", "spine3", "leaf3"])
def test_a_switch_that_goes_and_returns_leaves_the_fabric_sound_and_keeps_its_lids(sim, start_weft, switch):
    weft = start_weft(sim, settings=QUICK_SWEEPS).wait_up()
    whole, _ = settled(sim, weft)

    sim.console(f'Unlink "{switch}"')
    assert whole.node(switch).guid not in settled(sim, weft)[0].nodes
    sim.console(f'ReLink "{switch}"')

    assert settled(sim, weft)[0] == whole


def test_a_flapping_cable_is_reported_and_carries_no_route(sim, start_weft):
    weft = start_weft(sim, settings=NO_SWEEPS | {"sm.flap_hold": "600s"}).wait_up()
    for change in ("Unlink", "ReLink") * 3:
        sim.console(f'{change} "leaf1"[6]')
        fabric, tables = settled(sim, weft)

    assert "link_flapping" in reason_codes(weft.rest.get("/status"))
    end = (fabric.node("leaf1").guid, 6)
    loads = link_loads(fabric, tables)
    assert loads[end] == loads[fabric.far_end[end]] == 0


def test_rebalance_writes_the_blocks_and_gives_the_load_that_status_foretold(start_sim, start_weft):
    sim = start_sim(generate("ft2 12 8"))
    sim.console('Unlink "spine1"')
    weft = start_weft(sim, settings=QUICK_SWEEPS | {"routing.auto_rebalance": "false"}).wait_up()
    for change in ('Unlink "leaf2"[7]', 'ReLink "spine1"', 'Unlink "leaf5"[9]', 'Unlink "leaf6"[11]'):
        sim.console(change)
        fabric, before = settled(sim, weft)

    def forecast(matches):
        return weft.wait_status(lambda now: matches(now["routing"]["blocks_to_rebalance"]), "a forecast")[
            "routing"
        ]

    foretold = forecast(bool)
    assert foretold["max_link_load"] == busiest(fabric, before)

    assert weft.rest.post("/rebalance").status == 202
    outcome = forecast(lambda blocks: blocks == 0)
    fabric, after = settled(sim, weft)
    assert len(changed_blocks(before, after)) == foretold["blocks_to_rebalance"]
    assert busiest(fabric, after) == outcome["max_link_load"] == foretold["fresh_max_link_load"]
