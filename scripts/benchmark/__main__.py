"""Runs every trial, and reports."""

import os
import signal
import sys
import time
from collections import defaultdict

from benchmark.fat_tree import FatTree
from benchmark.figures import Results, Trials
from benchmark.managers import MANAGERS, TrialError
from benchmark.options import parse_options
from benchmark.table import report
from benchmark.trial import run_trial


def say(text: str) -> None:
    print(f"bench: {text}", file=sys.stderr, flush=True)


def measure(tree: FatTree, repeats: int) -> Trials:
    """The managers take turns, so that a change in the machine's speed falls on both."""
    trials: Trials = defaultdict(list)
    for repeat in range(1, repeats + 1):
        for name, start in MANAGERS.items():
            began = time.monotonic()
            try:
                # Only the host's packets are reported, and each time costs OpenSM two whole sweeps.
                trials[name].append(run_trial(tree, start, unplugs_host=repeat == 1))
            except (TrialError, TimeoutError) as error:
                raise TrialError(f"{name} on {tree.hosts:,} hosts: {error}") from error
            say(f"{tree.hosts:,} hosts, {name}, run {repeat} of {repeats}: {time.monotonic() - began:.0f} s")
    return trials


def main() -> None:
    options = parse_options()
    if options.check_flags:
        return
    # Only now, since matplotlib may not be installed while the flags are checked.
    from benchmark.plot import draw

    for ending in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    if (load := os.getloadavg()[0]) > 1:
        say(f"the load average is {load:.1f}; times mean little unless the machine is otherwise idle")
    results: Results = {}
    try:
        for tree in options.sizes:
            results[tree] = measure(tree, options.repeats)
    except TrialError as error:
        sys.exit(f"bench: {error}")
    finally:
        # The sizes that were finished took minutes, and are worth having.
        if results:
            print(report(results, options.repeats), flush=True)
            draw(results, options.plot)
            say(f"the plot is in {options.plot}")


if __name__ == "__main__":
    main()
