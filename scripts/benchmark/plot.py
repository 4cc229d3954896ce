"""The results as a plot of cost against the fabric's size."""

from pathlib import Path

import matplotlib
import matplotlib.figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from benchmark.figures import FIGURES, Results

STYLES = {"weft": {"color": "#0072b2", "marker": "o"}, "OpenSM": {"color": "#d55e00", "marker": "s"}}
ROWS = 2


def draw(results: Results, file: Path) -> None:
    figures = [figure for figure in FIGURES if figure.is_plotted]
    hosts = [tree.hosts for tree in results]
    page = matplotlib.figure.Figure(figsize=(11, 6), layout="constrained")
    panels = page.subplots(ROWS, len(figures) // ROWS).flatten(order="F")
    for panel, figure in zip(panels, figures, strict=True):
        for name, style in STYLES.items():
            panel.loglog(hosts, [figure.median(each[name]) for each in results.values()], label=name, **style)
        panel.set_title(figure.title)
        panel.set_xticks(hosts, [f"{count:,}" for count in hosts])
        panel.set_xticks([], minor=True)
        low, high = panel.get_ylim()
        panel.yaxis.set_major_locator(LogLocator(subs=(1,) if high > 100 * low else (1, 2, 5)))
        panel.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
        panel.yaxis.set_minor_formatter(NullFormatter())
        panel.grid(alpha=0.3)
    panels[0].legend()
    page.supxlabel("Hosts")
    # Text stays text, and the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "weft"}):
        page.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
