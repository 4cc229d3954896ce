"""What a trial yields."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median_low

from benchmark.fat_tree import FatTree


@dataclass(frozen=True)
class Cost:
    seconds: float
    packets: int


@dataclass(frozen=True)
class Trial:
    cold_start: Cost
    ibsim_seconds: float  # CPU time during the cold start.
    shim_seconds: float
    packets_as_host_goes: int | None  # Not in every trial.
    packets_as_host_returns: int | None
    healing: Cost
    peak_mib: float


Trials = dict[str, list[Trial]]  # By manager.
Results = dict[FatTree, Trials]


@dataclass(frozen=True)
class Figure:
    title: str
    read: Callable[[Trial], float | None]
    is_cost: bool = True  # Less is better, so a ratio means something.
    is_plotted: bool = True

    def median(self, trials: list[Trial]) -> float:
        return median_low(value for trial in trials if (value := self.read(trial)) is not None)


def _share(title: str, busy_seconds: Callable[[Trial], float]) -> Figure:
    return Figure(
        title, lambda t: 100 * busy_seconds(t) / t.cold_start.seconds, is_cost=False, is_plotted=False
    )


FIGURES = (
    Figure("Cold start, s", lambda t: t.cold_start.seconds),
    Figure("Cold start, packets", lambda t: t.cold_start.packets),
    _share("Cold start, ibsim busy, %", lambda t: t.ibsim_seconds),
    _share("Cold start, shim busy, %", lambda t: t.shim_seconds),
    Figure("Uplink cut, ms", lambda t: 1000 * t.healing.seconds),
    Figure("Uplink cut, packets", lambda t: t.healing.packets),
    Figure("Host goes, packets", lambda t: t.packets_as_host_goes, is_plotted=False),
    Figure("Host returns, packets", lambda t: t.packets_as_host_returns),
    Figure("Peak memory, MiB", lambda t: t.peak_mib),
)
