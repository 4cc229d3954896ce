"""weft beside a running OpenSM."""

import pytest
from checks import QUICK_SWEEPS, SET, WEFT_HOST, assert_topology_agrees, eventually, settled
from diagnostics import ibnetdiscover, saquery, sminfo
from shim.programs import started
from simulator import wait_for


@pytest.fixture
def start_opensm(sim, cleanup, tmp_path):
    def start(host):
        log = tmp_path / "opensm.log"
        log.touch()
        options = ["--config", "/dev/null", "--priority", "5", "--log_file", log, "-d", "2"]
        process = cleanup.enter_context(started(sim, "opensm", *options, host=host))
        wait_for(lambda: b"SUBNET UP" in log.read_bytes(), "OpenSM to bring the subnet up")
        return process

    return start


def test_weft_stands_by_for_a_master_and_takes_over_when_it_ends(sim, start_opensm, start_watched_weft):
    opensm = start_opensm("h5")
    before = ibnetdiscover(sim)
    master, home = before.node("h5"), before.node(WEFT_HOST)
    weft, listener = start_watched_weft(sim, settings=QUICK_SWEEPS)

    status = weft.wait_status(lambda now: now["role"] == "standby", "weft to stand by")
    assert status["master"] == {
        "port_guid": master.port_guid,
        "name": master.name,
        "lid": master.lid,
        "priority": 5,
    }
    assert master.name in status["role_reason"]
    assert sminfo(sim, home.lid)["state"] == "STANDBY"
    assert sminfo(sim)["port_guid"] == master.port_guid
    weft.wait_log(f"standby at http://127.0.0.1:{weft.http_port}")

    sim.console('Unlink "leaf2"[7]')
    eventually(lambda: assert_topology_agrees(weft.rest.get("/topology"), ibnetdiscover(sim)))
    assert weft.rest.post("/rebalance").status == 409
    assert sim.stats().sent(WEFT_HOST, method=SET) == 0
    assert {event["type"] for event in listener.events()} == {"sm.role"}
    assert "SUBNET UP" not in weft.log()

    opensm.kill()
    after, _ = settled(sim, weft.wait_up())
    assert after.lids() == before.lids()
    assert sminfo(sim) == {"lid": home.lid, "port_guid": home.port_guid, "priority": 0, "state": "MASTER"}
    assert len(saquery(sim, "NodeRecord")) == len(after.nodes)
    listener.wait_event("sm.role", lambda event: event["role"] == "master")


def test_a_port_that_another_manager_holds_is_refused_with_advice(sim, start_opensm, start_weft):
    start_opensm(WEFT_HOST)
    weft = start_weft(sim)
    assert weft.wait_exit() != 0
    assert "another subnet manager holds" in weft.log()
    assert "port.guid" in weft.log()
    assert weft.processes() == {}
    assert sminfo(sim)["state"] == "MASTER"


def test_an_opensm_that_starts_later_stands_by(sim, weft, cleanup, tmp_path):
    log = tmp_path / "opensm.log"
    log.touch()
    options = ["--config", "/dev/null", "--log_file", log, "-d", "2"]
    cleanup.enter_context(started(sim, "opensm", *options, host="h5"))
    wait_for(
        lambda: b"STANDBY state" in log.read_bytes() or b"MASTER state" in log.read_bytes(), "its election"
    )

    fabric = ibnetdiscover(sim)
    assert sminfo(sim, fabric.node("h5").lid)["state"] == "STANDBY"
    assert sminfo(sim)["port_guid"] == fabric.node(WEFT_HOST).port_guid
    assert weft.rest.get("/status")["subnet"] == "up"
