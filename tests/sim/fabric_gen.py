"""Builds regular and random fabrics, and prints them in ibnetdiscover's format."""

import argparse
import random
import re
import signal
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

MAX_PORTS = 254
MAX_NODES = 0xBFFF  # Each needs a unicast LID.
HOST_GUID_BASE = 0x0002_C903_0000_0000
SWITCH_GUID_BASE = 0x0002_C902_0000_0000
# ibsim adds the port number to a host's GUID, so those of neighbours must not touch.
HOST_GUID_STEP = 0x10


class BadShapeError(ValueError):
    """The sizes describe no fabric."""


def require(condition: bool, message: str) -> None:
    if not condition:
        raise BadShapeError(message)


@dataclass(eq=False)
class Node:
    name: str
    guid: int
    peers: list[tuple["Node", int]] = field(default_factory=list)  # Item 0 is the far end of port 1.


def join(one: Node, other: Node) -> None:
    """Cables the first free ports of two nodes."""
    for node in (one, other):
        require(len(node.peers) < MAX_PORTS, f"{node.name} would need more than {MAX_PORTS} ports")
    one.peers.append((other, len(other.peers) + 1))
    other.peers.append((one, len(one.peers)))


class Fabric:
    def __init__(self, radix: int = 0) -> None:
        self.radix = radix
        self.hosts: list[Node] = []
        self.switches: list[Node] = []

    def add_switches(self, prefix: str, count: int, hosts_each: int = 0) -> list[Node]:
        total = len(self.hosts) + len(self.switches) + count * (1 + hosts_each)
        require(total <= MAX_NODES, f"a subnet has LIDs for only {MAX_NODES} nodes")
        first_guid = SWITCH_GUID_BASE + len(self.switches) + 1
        added = [Node(f"{prefix}{index}", first_guid + index) for index in range(count)]
        self.switches += added
        for switch in added:
            for _ in range(hosts_each):
                join(self._add_host(), switch)
        return added

    def _add_host(self) -> Node:
        index = len(self.hosts)
        self.hosts.append(Node(f"h{index}", HOST_GUID_BASE + (index + 1) * HOST_GUID_STEP))
        return self.hosts[-1]

    def lines(self, speed: str) -> Iterator[str]:
        """Hosts come first, since ibsim puts a program on the file's first node by default."""
        for host in self.hosts:
            yield f"caguid={host.guid:#x}"
            yield f'Ca\t1 "{host.name}"\t# "{host.name} mlx5_0"'
            yield from port_lines(host, "lid 0 lmc 0 ", speed)
        radix = max(self.radix, *(len(switch.peers) for switch in self.switches))
        for switch in self.switches:
            yield f"switchguid={switch.guid:#x}"
            yield f'Switch\t{radix} "{switch.name}"\t# "{switch.name}" enhanced port 0 lid 0 lmc 0'
            yield from port_lines(switch, "", speed)


def port_lines(node: Node, address: str, speed: str) -> Iterator[str]:
    for port, (peer, peer_port) in enumerate(node.peers, start=1):
        yield f'[{port}]\t"{peer.name}"[{peer_port}]\t# {address}"{peer.name}" lid 0 {speed}'
    yield ""


def join_all(lower: list[Node], upper: list[Node]) -> None:
    for below in lower:
        for above in upper:
            join(below, above)


def join_ring(members: list[Node]) -> None:
    if len(members) > 1:
        for index, member in enumerate(members):
            join(member, members[(index + 1) % len(members)])


def half_of(radix: int) -> int:
    require(radix % 2 == 0 and radix <= MAX_PORTS, f"RADIX must be even and at most {MAX_PORTS}")
    return radix // 2


def two_level_tree(radix: int, leaves: int) -> Fabric:
    half = half_of(radix)
    require(leaves <= radix, f"a spine with {radix} ports cannot reach {leaves} leaves")
    fabric = Fabric(radix)
    join_all(fabric.add_switches("leaf", leaves, half), fabric.add_switches("spine", half))
    return fabric


def three_level_tree(radix: int, pods: int) -> Fabric:
    half = half_of(radix)
    require(pods <= radix, f"a core switch with {radix} ports cannot reach {pods} pods")
    fabric = Fabric(radix)
    leaves = fabric.add_switches("leaf", pods * half, half)
    spines = fabric.add_switches("spine", pods * half)
    cores = fabric.add_switches("core", half * half)
    for first in range(0, pods * half, half):
        join_all(leaves[first : first + half], spines[first : first + half])
    for plane in range(half):
        join_all(spines[plane::half], cores[plane * half : (plane + 1) * half])
    return fabric


def torus(width: int, height: int, hosts: int) -> Fabric:
    fabric = Fabric()
    switches = fabric.add_switches("sw", width * height, hosts)
    for row in range(height):
        join_ring(switches[row * width : (row + 1) * width])
    for column in range(width):
        join_ring(switches[column::width])
    return fabric


def random_regular(count: int, degree: int, hosts: int) -> Fabric:
    """Each shuffled ring gives every switch two cables, and the first already connects them all."""
    require(count >= 2, "SWITCHES must be at least 2")
    require(degree >= 2, "DEGREE must be at least 2")
    require(count * degree % 2 == 0, "an odd DEGREE needs an even number of SWITCHES")
    fabric = Fabric()
    order = fabric.add_switches("sw", count, hosts)
    for _ in range(degree // 2):
        random.shuffle(order)
        join_ring(order)
    if degree % 2:
        random.shuffle(order)
        for one, other in zip(order[::2], order[1::2], strict=True):
            join(one, other)
    return fabric


SHAPES: dict[str, tuple[Callable[..., Fabric], tuple[str, ...], str]] = {
    "ft2": (two_level_tree, ("RADIX", "LEAVES"), "a two-level fat-tree, RADIX/2 hosts on a leaf"),
    "ft3": (three_level_tree, ("RADIX", "PODS"), "a three-level fat-tree, RADIX/2 leaves in a pod"),
    "torus": (torus, ("X", "Y", "HOSTS"), "a torus with HOSTS on each switch; a ring if Y is 1"),
    "random": (random_regular, ("SWITCHES", "DEGREE", "HOSTS"), "DEGREE random cables on each switch"),
}


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def link_speed(text: str) -> str:
    if not re.fullmatch(r"(1|2|4|8|12)x(SDR|DDR|QDR|FDR10|FDR|EDR|HDR)", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a width and a speed from SDR to HDR, as in 4xEDR")
    return text


def make_parser() -> argparse.ArgumentParser:
    shapes = [f"  {' '.join((name, *sizes)):30}{about}" for name, (_, sizes, about) in SHAPES.items()]
    parser = argparse.ArgumentParser(
        prog="fabric-gen",
        description="Prints a fabric that ibsim can load.",
        epilog="\n".join(["shapes:", *shapes]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("sizes", metavar="SIZE", type=positive, nargs="+")
    parser.add_argument("--seed", type=int, default=1, help="for the random shape (default: 1)")
    parser.add_argument("--speed", type=link_speed, default="4xHDR", help="of every cable (default: 4xHDR)")
    return parser


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    parser = make_parser()
    args = parser.parse_args()
    build, sizes, _ = SHAPES[args.shape]
    random.seed(args.seed)
    try:
        require(len(args.sizes) == len(sizes), f"{args.shape} takes {' '.join(sizes)}")
        fabric = build(*args.sizes)
    except BadShapeError as error:
        parser.error(str(error))
    sys.stdout.writelines(f"{line}\n" for line in fabric.lines(args.speed))
