"""How an experiment reports: a table, the same numbers in a file, and a figure."""

import csv
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np

ACCURACY = "Expert moves predicted"
VALUE_ERROR = "Value error"


class Point(NamedTuple):
    measure: str
    series: str
    x: float | str | None  # None for a level, which holds at any x
    value: float
    low: float  # of the 95% interval
    high: float


def rated(measure, series, x, rating):
    for cause in rating.forfeits:
        print(f"forfeited: {cause}")
    return Point(measure, series, x, rating.elo, *rating.elo_interval)


def predicted(series, x, found):
    """From `zero.measure_predictions`."""
    return [
        Point(ACCURACY, series, x, found.accuracy, *found.accuracy_interval),
        Point(VALUE_ERROR, series, x, found.value_error, *found.value_error_interval),
    ]


def publish(out, points, x_label, is_logarithmic=True):
    """Prints the points, and writes `results.csv` and `figure.svg`, with a panel a measure."""
    out.mkdir(parents=True, exist_ok=True)
    with (out / "results.csv").open("w", newline="") as file:
        csv.writer(file).writerows([Point._fields, *points])
    panels = _grouped(points, "measure")
    with plt.rc_context({"svg.fonttype": "none", "svg.hashsalt": "zero"}):
        figure, row = plt.subplots(
            1, len(panels), figsize=(4 + 3 * len(panels), 3.8), squeeze=False
        )
        for axes, (measure, shown) in zip(row[0], panels.items(), strict=True):
            _print(measure, shown)
            _draw(axes, shown, is_logarithmic)
            axes.set(xlabel=x_label, ylabel=measure)
        row[0, 0].legend(loc="best")
        figure.tight_layout()
        figure.savefig(out / "figure.svg", metadata={"Date": None, "Creator": None})
        plt.close(figure)
    print(f"These are in {out}/results.csv, and drawn in {out}/figure.svg")


def _grouped(points, field):
    names = dict.fromkeys(getattr(point, field) for point in points)
    return {name: [point for point in points if getattr(point, field) == name] for name in names}


def _print(measure, points):
    form = "+z.0f" if measure.startswith("Elo") else ".3f"
    print(f"{measure}, with 95% intervals")
    for _, series, x, value, low, high in points:
        place = f"{x:.3g}" if isinstance(x, float) else x or ""
        print(f"  {series:28} {place:>9}  {format(value, form):>6}  {low:{form}} to {high:{form}}")


def _draw(axes, points, is_logarithmic):
    for name, series in _grouped(points, "series").items():
        *_, xs, values, lows, highs = map(np.array, zip(*series, strict=True))
        if xs[0] is None:
            axes.axhline(values[0], color="grey", linewidth=0.8, linestyle="--")
            across = axes.get_yaxis_transform()
            axes.text(1.01, values[0], name, transform=across, fontsize=9, va="center")
            continue
        is_named, margins = isinstance(xs[0], str), [values - lows, highs - values]
        axes.errorbar(xs, values, margins, fmt="o" if is_named else "o-", capsize=3, label=name)
        if is_logarithmic and not is_named:
            axes.set_xscale("log", base=2)
            axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
