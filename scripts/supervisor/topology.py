"""The little that must be known of an ibnetdiscover dump to start ibsim on it."""

import os
import re

from supervisor.options import ROOT
from supervisor.output import RunError

SAMPLE = ("ft2", "8", "8")
MAX_CHARACTERS = 256 << 20  # Ten times the dump of a subnet that uses every LID.
MAX_NODES = 100_000
MAX_PORTS = 254
NODE = re.compile(r'^(Switch|Ca|Hca|Rt)[ \t]+(\d{1,9})[ \t]+"([^"\n]+)"(.*)', re.MULTILINE)
KEYWORD = re.compile(r"^[A-Za-z]+\s*(=|\d)")
COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
CABLE = re.compile(r'\[(\d+)\][^"]*"([^"]+)"')


class Topology:
    def __init__(self, text: str, origin: str) -> None:
        self.text = text
        self.origin = origin
        nodes = [(kind, int(ports), name, rest) for kind, ports, name, rest in NODE.findall(text)]
        if not nodes:
            raise RunError(f"{origin} has no Switch or Ca line. It should be what ibnetdiscover prints.")
        if len(nodes) > MAX_NODES or any(not 0 < ports <= MAX_PORTS for _, ports, _, _ in nodes):
            raise RunError(f"{origin} may have at most {MAX_NODES} nodes, of 1 to {MAX_PORTS} ports each.")
        self.nodes = [name for _, _, name, _ in nodes]
        self.switches = {name for kind, _, name, _ in nodes if kind == "Switch"}
        self.port_count = sum(ports + 1 for _, ports, _, _ in nodes)
        # An aggregation node is an adapter inside a switch, where no subnet manager runs.
        hosts = (n for kind, _, n, rest in nodes if kind in ("Ca", "Hca") and "Aggregation Node" not in rest)
        self.first_host = next(hosts, self.nodes[0])

    def cable_between_switches(self) -> str | None:
        """One end of some such cable, as ibsim's console names it."""
        owner = ""
        for line in self.text.splitlines():
            if node := NODE.match(line):
                owner = node[3]
            elif owner in self.switches and (cable := CABLE.match(line)) and cable[2] in self.switches:
                return f'"{owner}"[{cable[1]}]'
        return None


def read(path: str) -> Topology:
    try:
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise RunError(f"cannot read {path}: {error.strerror}.") from error
    if len(text) > MAX_CHARACTERS:
        raise RunError(f"{path} is too large: a topology may have {MAX_CHARACTERS >> 20} MiB.")
    if "\0" in text:
        raise RunError(f"{path} is not UTF-8 text. If it is UTF-16 or compressed, convert it first.")
    text = COLOUR.sub("", text).replace("\xa0", " ")  # From a terminal or a web page.
    return Topology("".join(map(_as_ibsim_wants, text.split("\n"))), path)


def _as_ibsim_wants(line: str) -> str:
    """ibsim ends a node at the first line that is not a cable's, and silently drops the cables after it."""
    line = line.strip()
    if not line or line.startswith("#"):
        return ""
    if line.startswith("["):
        return f"{line}\n"
    return f"\n{KEYWORD.sub(_in_usual_case, line)}\n"


def _in_usual_case(keyword: re.Match[str]) -> str:
    """`caguid=...`, but `Ca 1 ...`."""
    return keyword[0].lower() if keyword[1] == "=" else keyword[0].capitalize()


def sample() -> Topology:
    import subprocess  # Slow to import, and needed only here.

    command = [os.path.join(ROOT, "tests/sim/fabric-gen"), *SAMPLE]
    return Topology(subprocess.check_output(command, text=True), "the sample fat-tree")
