"""The benchmarks' chart. It is tested here because this environment has matplotlib."""

from xml.etree import ElementTree

from chart import as_figure, distribution_figure, svg_of
from cliffs import Finding
from results import Results, Row

CONV = "conv2d batch=2 in_channels=4 out_channels=8 input=9x11 filter=3x5"


def sample():
    rows = [
        Row("a/forward", f"forward {CONV}", 1, peer_seconds={"cudnn": 4, "clblast": 9}),
        Row("a/backward", f"backward {CONV}", 4, peer_seconds={"cudnn": 1}),
        Row("b/forward", f"forward {CONV} groups=4", 1, peer_seconds={"cudnn": 8}),
    ]
    rows[2].own_kernels = ["cudnn"]
    return Results("Some GPU", rows=rows)


def test_a_dot_stands_at_each_ratio_to_the_strongest_peer():
    (axes,) = as_figure(sample()).axes
    forward, backward = axes.collections
    assert forward.get_offsets().tolist() == [[4, 0], [8, 1]]
    assert backward.get_offsets().tolist() == [[0.25, 0]]
    assert axes.get_xscale() == "log"


def test_pytorchs_own_kernels_are_hollow_and_not_in_the_mean():
    (axes,) = as_figure(sample()).axes
    assert axes.collections[0].get_facecolors()[:, 3].tolist() == [1, 0]
    assert axes.get_title() == "conv2d against cuDNN in float32 NCHW: mean 1.00"


def test_names_stay_text():
    results = sample()
    results.rows[0].name = "<b>$x$&/forward"
    assert "<b>$x$&" in ElementTree.fromstring(svg_of(as_figure(results))).itertext()


def test_results_with_no_peer_give_an_empty_chart():
    assert as_figure(Results("Some GPU")).axes == []


def test_a_sweep_rises_by_one_problem_at_each_ratio():
    findings = [Finding("", "", 1, "cuDNN", ratio, 0) for ratio in (2, 0.25)]
    (axes,) = distribution_figure(findings, "Some GPU").axes
    assert axes.lines[0].get_xydata().tolist() == [[0.25, 0.5], [2, 1]]
    assert axes.lines[0].get_label() == "cuDNN (2)"
