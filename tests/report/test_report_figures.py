import math
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sample_records import curves, diverging, ending_lower, series

from grader.core.record import Gradients
from grader.report.axis import step_axis, value_axis
from grader.report.chart import lay_out
from grader.report.gradient_table import tabulate


def labels(axis):
    return " ".join(label for _, label in axis.ticks)


def points(line):
    return [(float(x), float(y)) for x, y in re.findall(r"([^M ,]+),([^M ,]+)", line.path)]


@pytest.mark.parametrize(
    ("values", "ticks", "is_log"),
    [
        ([0.52, 0.7, 0.93], "0.5 0.6 0.7 0.8 0.9 1", False),
        ([-2, -1, 1e-9, 1, 2], "-2 -1 0 1 2", False),
        ([0, 0], "0 0.2 0.4 0.6 0.8 1", False),
        ([90, 3, 0.02], "0.01 0.1 1 10 100", True),
        ([90, 3, 0.2, 0], "0 0.1 1 10 100", True),
        ([-90, 1, 90], "-100 -10 -1 0 1 10 100", True),
        ([1, 1e300], "1 1e50 1e100 1e150 1e200 1e250 1e300", True),
    ],
)
def test_ticks_are_round(values, ticks, is_log):
    axis = value_axis(values)
    assert (labels(axis), axis.is_log) == (ticks, is_log)


def test_steps_are_whole_and_start_at_the_first():
    assert labels(step_axis([1, 2, 3])) == "1 2 3"
    assert labels(step_axis([1, 1103])) == "1 500 1,000"
    assert labels(step_axis([7])) == "7"


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.none() | st.floats(), max_size=12))
@example([1.7e308, -1.7e308, 5e-324])
@example([1.0, 1.0 + 2e-16])
@example([None, None])
def test_any_run_is_drawn_in_order_inside_the_frame(values):
    chart = lay_out(curves(series("run", values), parts_at=1))
    finite = [value for value in values if value is not None and math.isfinite(value)]
    drawn = points(chart.lines[0])
    assert len(drawn) == len(finite)
    assert all(0 <= x <= 100 and 0 <= y <= 100 for x, y in drawn)
    tops = [top for _, (_, top) in sorted(zip(finite, drawn, strict=True))]
    assert tops == sorted(tops, reverse=True)
    assert 2 <= len(set(labels(chart.y).split())) == len(chart.y.ticks) <= 13


def test_a_gap_breaks_the_line_and_a_lone_point_gets_a_marker():
    (line,) = lay_out(curves(series("run", [1.0, 2.0, None, 3.0, None]))).lines
    assert line.path.count("M") == 2
    assert line.markers == [(75, 0)]
    assert (line.breaks_at, line.remark) == (50, "not finite at step 3")


def test_a_long_run_is_thinned_but_keeps_its_spike():
    values = [1.0] * 20_000
    values[12_345] = 2.0
    drawn = points(lay_out(curves(series("run", values))).lines[0])
    assert len(drawn) < 1000
    assert (61.73, 0) in drawn


def test_the_parting_point_lies_on_the_run_and_shows_the_difference():
    runs = series("yours", [2.0, 1.00001, 3.0]), series("reference", [2.0, 1.0, 0.5], True)
    chart = lay_out(curves(*runs, parts_at=2))
    assert chart.parting[:2] == pytest.approx(points(chart.lines[0])[1], abs=0.01)
    assert "step 2: 1.00001 where the reference has 1." in chart.caption


def chart_of(record):
    return lay_out(record.checks[0].figures[0])


def test_a_run_that_blows_up_early_fills_the_chart_and_leaves_the_reference_readable():
    chart = chart_of(diverging())
    yours, reference = chart.lines
    assert chart.x_label == "epoch (shown up to 20, of 10,000)"
    assert points(yours)[-1][0] > 20
    assert all(top < 90 for _, top in points(reference))
    assert yours.remark == "not finite at epoch 34"
    assert "From epoch 34 on, your run gives infinity or NaN" in chart.caption


def test_a_wrong_run_that_ends_lower_is_told_why_it_is_wrong():
    chart = chart_of(ending_lower())
    assert chart.parting.x > 30
    assert "lower does not mean right" in chart.caption


def test_a_run_without_a_reference_is_cut_where_it_blows_up():
    chart = lay_out(curves(series("run", [2.0**n for n in range(33)] + [None] * 9967)))
    assert 45 < chart.lines[0].breaks_at < 55
    assert chart.caption.startswith("From step 34 on")


def test_one_run_that_blows_up_does_not_cut_the_others_short():
    chart = lay_out(curves(series("a", [1.0] + [None] * 999), series("b", [1.0] * 1000)))
    assert (chart.x_label, chart.caption) == ("step", "")


def test_a_run_of_another_length_says_where_each_stops():
    runs = series("yours", [2.0, 1.0]), series("reference", [2.0, 1.0, 0.5, 0.2], True)
    caption = lay_out(curves(*runs, parts_at=3)).caption
    assert caption == "Your run stops at step 2, and the reference at step 4."


def test_gradient_entries_are_indexed_in_row_order():
    figure = Gradients("g", [5, 2], [1.0, 0.0, 3.0], [1.0, None, -6.0], [False, True, True])
    table = tabulate(figure)
    assert table.entries == [
        ("[0, 0]", "1", "1", False, ""),
        ("[0, 1]", "0", "not finite", True, ""),
        ("[1, 0]", "3", "-6", True, "-2"),
    ]
    assert table.caption == "Shape (5, 2). Entries that differ: 2 of the first 3."
