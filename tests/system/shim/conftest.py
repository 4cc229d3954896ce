"""Ports on the simulated fabric, and routes through it."""

from collections.abc import Iterator
from contextlib import ExitStack

import pytest
from simulator import Simulator

from shim.programs import opensm
from shim.umad import OpenPort, Port


@pytest.fixture
def routed(sim: Simulator) -> Simulator:
    """`sim` with LIDs and routes, but no manager."""
    with opensm(sim):
        return sim


@pytest.fixture
def open_port(sim: Simulator) -> Iterator[OpenPort]:
    with ExitStack() as ports:

        def open_on(host: str) -> Port:
            port = Port(sim.env(host))
            ports.callback(port.close)
            return port

        yield open_on
