"""Ratios as charts."""

import io
import textwrap

import matplotlib
from cliffs import Finding
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from peers import OWN_KERNELS, PEERS
from results import Results, Row, peers_of, run_by, summarise

# Told apart by people who are colour-blind, too.
COLOURS = {"forward": "#0072b2", "backward": "#e69f00", "weights": "#009e73"}


def shapes_of(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(row.name.rpartition("/")[0] for row in rows))


def scale_for_ratios(axes: Axes) -> None:
    # Logarithmic, so that twice as fast and half as fast lie equally far from 1.
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    low, high = axes.get_xlim()
    axes.set_xlim(min(low, 0.5), max(high, 2))
    axes.axvline(1, color="black", linewidth=1)
    axes.grid(alpha=0.3)
    axes.legend()


def draw_panel(axes: Axes, rows: list[Row], peer: str) -> None:
    """A line for each shape, and on it a dot for each direction's ratio."""
    shapes = shapes_of(rows)
    for direction, colour in COLOURS.items():
        if dots := [row for row in rows if row.direction == direction]:
            axes.scatter(
                [row.peer_seconds[peer] / row.seconds for row in dots],
                [shapes.index(row.name.rpartition("/")[0]) for row in dots],
                facecolors=["none" if peer in row.own_kernels else colour for row in dots],
                edgecolors=colour,
                label=direction,
            )
    scale_for_ratios(axes)
    axes.set_yticks(range(len(shapes)), shapes, parse_math=False)
    axes.set_ylim(len(shapes) - 0.5, -0.5)


def as_figure(results: Results) -> Figure:
    """Each operation against the peer that is hardest to beat."""
    panels = []
    for operation, rows in results.by_operation().items():
        summaries = {peer: summarise(run_by(rows, peer), peer) for peer in peers_of(rows)}
        if means := [(summary.mean, peer) for peer, summary in summaries.items() if summary]:
            mean, peer = min(means)
            against = f"{PEERS[peer].library} in {PEERS[peer].setting(results.precision)}"
            title = f"{operation} against {against}: mean {mean:.2f}"
            panels.append((title, [row for row in rows if peer in row.peer_seconds], peer))

    inches = [0.2 * len(shapes_of(rows)) + 0.8 for _, rows, _ in panels]
    figure = Figure(figsize=(8, sum(inches) + 1), layout="constrained")
    grid = figure.add_gridspec(max(len(panels), 1), height_ratios=inches or None)
    for index, (title, rows, peer) in enumerate(panels):
        draw_panel(figure.add_subplot(grid[index], title=title), rows, peer)
    note = f"The peer's time over ours: right of 1, kernpick is faster. {results.caption()}."
    if any(row.own_kernels for row in results.rows):
        note += f" A hollow dot is against {OWN_KERNELS}, and is not in the geometric mean."
    figure.supxlabel(textwrap.fill(note, 110), fontsize="small", parse_math=False)
    return figure


def distribution_figure(findings: list[Finding], caption: str) -> Figure:
    """For each peer or limit, the share of the problems that are at or below each ratio."""
    figure = Figure(figsize=(8, 4), layout="constrained")
    axes = figure.add_subplot(ylabel="share of the problems at or below")
    for against in sorted({each.against for each in findings}):
        ratios = sorted(each.ratio for each in findings if each.against == against)
        shares = [(rank + 1) / len(ratios) for rank in range(len(ratios))]
        axes.step(ratios, shares, where="post", label=f"{against} ({len(ratios)})")
    scale_for_ratios(axes)
    axes.set_xlabel(f"Its time over ours. {caption}.", parse_math=False)
    return figure


def svg_of(figure: Figure) -> str:
    text = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "kernpick"}):
        figure.savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()
