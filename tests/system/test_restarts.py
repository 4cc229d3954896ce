"""Any process may die at any time. The fabric keeps its LIDs, and the process catches up."""

import pytest
from checks import NO_SWEEPS, eventually, services, settled, table_writes
from diagnostics import saquery
from simulator import generate
from weft import PROCESSES

SETTINGS = NO_SWEEPS | {"perf.interval": "100ms"}


def caught_up(sim, weft):
    """Returns the fabric and its tables, once all five services show them."""
    fabric, tables = settled(sim, weft)

    def check():
        assert {r["node_guid"]: int(r["lid"]) for r in saquery(sim, "NodeRecord")} == fabric.lids()
        samples = weft.rest.get("/counters?limit=1000")["items"]
        fresh = {(sample["node"]["guid"], sample["port"]) for sample in samples if not sample["stale"]}
        assert fresh == fabric.far_end.keys()
        assert weft.rest.get("/status")["subnet"] == "up"

    eventually(check)
    return fabric, tables


@pytest.mark.parametrize("process", PROCESSES)
def test_a_killed_process_returns_and_no_lid_or_table_changes(sim, start_weft, process):
    weft = start_weft(sim, settings=SETTINGS).wait_up()
    before = caught_up(sim, weft)
    writes, pids = table_writes(sim), weft.processes()
    earlier = services(weft.rest.get("/status")).get(process.removeprefix("weft-"))

    weft.kill(process)

    def has_reported_anew(status):
        return (
            status["instances"] and services(status)[earlier["name"]]["started_at"] != earlier["started_at"]
        )

    if earlier:
        weft.wait_status(has_reported_anew, f"{process} to report again")
    assert caught_up(sim, weft) == before
    assert table_writes(sim) == writes
    assert [name for name, pid in weft.processes().items() if pid != pids[name]] == [process]


@pytest.mark.parametrize("process", PROCESSES)
def test_a_killed_process_catches_up_with_what_changed_while_it_was_away(sim, start_weft, process):
    sim.console('Unlink "h15"')
    weft = start_weft(sim, settings=SETTINGS).wait_up()
    before, _ = caught_up(sim, weft)

    with weft.without(process):
        for change in ('ReLink "h15"', 'Unlink "h6"', 'Unlink "leaf2"[5]'):
            sim.console(change)

    after, _ = caught_up(sim, weft)
    lids = before.lids() | {after.node("h15").guid: after.node("h15").lid}
    assert lids.pop(before.node("h6").guid) not in after.lids().values()
    assert after.lids() == lids


def test_lids_survive_a_power_cut_of_the_whole_cluster(sim, start_sim, start_weft, tmp_path):
    # A latecomer gets a LID that it would not get from a fresh start.
    sim.console('Unlink "h2"')
    weft = start_weft(sim, state_dir=tmp_path).wait_up()
    sim.console('ReLink "h2"')
    before, _ = settled(sim, weft)
    assert before.node("h2").lid == max(before.lids().values())
    assert weft.stop() == 0

    blank = start_sim(generate("ft2 8 4"))
    after, _ = settled(blank, start_weft(blank, state_dir=tmp_path).wait_up())
    assert after.lids() == before.lids()


def test_lids_survive_the_loss_of_the_state_folder(sim, start_weft):
    sim.console('Unlink "h2"')
    weft = start_weft(sim).wait_up()
    sim.console('ReLink "h2"')
    before, _ = settled(sim, weft)
    assert weft.stop() == 0

    after, _ = settled(sim, start_weft(sim).wait_up())
    assert after.lids() == before.lids()
