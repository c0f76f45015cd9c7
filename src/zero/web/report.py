"""`zero report`: runs as one HTML file, which needs no other."""

import base64
import collections
import dataclasses
import functools
import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import IO, Any

import jinja2
import numpy as np
from flax import traverse_util
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from zero.alphago.config import STAGES
from zero.arena.arms import margin_of_mean
from zero.errors import ZeroError
from zero.go.line import Line
from zero.models import load_model
from zero.run import opponents, provenance, reference, stored_config
from zero.run.config import SCHEDULES
from zero.run.config_contents import ADDED
from zero.run.rater import stored_curve
from zero.runtime import metrics
from zero.runtime.progress import clock
from zero.runtime.run_directory import RunDirectory
from zero.selfplay.config import TrainConfig
from zero.web import watching

_COLOURS = ("#2563a8", "#d9730d", "#2e8b57", "#b03060", "#6f54b5", "#8a6d3b", "#1b9aaa", "#555555")
_MOST_POINTS = 120  # of a curve; each is the mean of the iterations around it
_OPENING_MOVES = 6
# A metric, its title, and what to make of it. A run shows those that it has.
_CHARTS = {
    "loss": ("Loss", "In self-play it may rise as the games get harder."),
    "policy_loss": ("Policy loss", "Cross-entropy against the moves that it is taught."),
    "value_loss": ("Value loss", "On the positions that it trains on."),
    "value_error_fresh": ("Value error", "Squared, on new games before it trains on them."),
    "held_out_accuracy": ("Held-out accuracy", "How often its likeliest move was the one played."),
    "held_out_value_error": ("Held-out value error", "A value of 0 scores 0.25."),
    "held_out_policy_divergence": ("Distance from the teacher", "Of its policy, in nats."),
    "step_scale": ("Annealing", "What the step size is multiplied by as the budget ends."),
    "positions_a_second": ("Positions a second", "Played, or else learned from."),
    "evaluations_a_second": ("Evaluations a second", "Of the network, in self-play."),
    "game_length": ("Game length", "In moves. Games may end once they are decided."),
    "black_win_rate": ("Black's share of the wins", "Near a half where the komi is fair."),
    "win_rate": ("Wins against the pool", "Its opponents are its earlier selves."),
}
_SHARES = ("held_out_accuracy", "black_win_rate", "win_rate")

Curve = tuple[np.ndarray, np.ndarray]


@dataclasses.dataclass(frozen=True)
class _Run:
    directory: RunDirectory
    colour: str
    arm: str | None
    config: dict[str, Any]
    columns: dict[str, np.ndarray]  # a value for each iteration, or NaN

    @classmethod
    def read(cls, path: str, colour: str, arm: str | None) -> "_Run":
        directory = RunDirectory(path)
        if (config := directory.read_config()) is None:
            raise ZeroError(f"{path} is not a run directory: it has no {directory.config.name}")
        if not (lines := metrics.read(directory)):
            raise ZeroError(f"the run in {path} has yet to finish an iteration")
        names = {name for line in lines for name in line}
        columns = {name: np.array([line.get(name, np.nan) for line in lines]) for name in names}
        for name in names & {"positions", "evaluations"}:
            columns[f"{name}_a_second"] = np.diff(columns[name], prepend=0) / columns["seconds"]
        columns["minutes"] = np.cumsum(columns["seconds"]) / 60
        columns["iterations"] = columns["iteration"]
        return cls(directory, colour, arm, traverse_util.flatten_dict(config, sep="."), columns)

    def totals(self) -> str:
        counted = [name for name in ("games", "positions", "teraflops") if name in self.columns]
        parts = [f"{self.columns[name][-1]:,.0f} {name}" for name in counted]
        time = clock(self.columns["seconds"].sum())
        return ", ".join([f"{len(self.columns['seconds']):,} iterations in {time}", *parts])

    def origin(self) -> list[str]:
        """Sentences on where its knowledge came from, and what trained it."""
        if (found := provenance.read(self.directory)) is None:
            return []
        return [f"It learned from {', '.join(found.learned_from)}."] + [
            f"From iteration {each['first_iteration']}: Zero {each['version']}, commit "
            f"{(each['commit'] or 'unknown')}, on {each['devices']}."
            for each in found.trained_by
        ]

    def has_a_reference(self) -> bool:
        if self.config.get("command", "train") != "train" or "teraflops" not in self.columns:
            return False
        config = stored_config.read(self.directory, TrainConfig)
        return config is not None and reference.applies_to(config)

    def stage_ends(self) -> np.ndarray:
        """The last iteration of each stage that another has followed."""
        return np.flatnonzero(np.diff(np.nan_to_num(self.columns.get("stage", []), nan=1))) + 1

    def stages(self) -> list[str]:
        """Sentences on the stages that have begun, which dotted lines mark in the charts."""
        texts = [text for name in (*SCHEDULES, ADDED) for text in self.config.get(name, [])]
        ordered = sorted((text.split() for text in texts), key=lambda words: float(words[0]))
        begun = int(np.nanmax([1, *self.columns.get("stage", [])])) - 1
        return [
            f"Stage {number}, from {float(at):,.4g} teraflops: {', '.join(changes)}."
            for number, (at, *changes) in enumerate(ordered[:begun], 2)
        ]

    def at(self, column: str, iterations: Sequence[int] | np.ndarray) -> np.ndarray:
        """A running total after these iterations."""
        return np.append(0, self.columns.get(column, np.nan)).take(iterations, mode="clip")


def _stages(path: str) -> list[str]:
    """A run of `zero alphago` is a run for each stage that trains. Any other is its only stage."""
    run = RunDirectory(path)
    if (run.read_config() or {}).get("command") != "alphago":
        return [path]
    stages = [str(run.path / name) for name in STAGES]
    return [stage for stage in stages if metrics.read(RunDirectory(stage))] or [path]


def report(
    paths: Sequence[str], arms: Mapping[str, Sequence[str]] | None = None, x_axis: str | None = None
) -> str:
    """The runs of an arm share a colour, and their mean is drawn with an interval across them.

    `x_axis` is minutes, teraflops or iterations. By default each chart takes what suits it.
    """
    groups: list[tuple[str | None, Sequence[str]]] = [*(arms or {}).items()]
    groups += [(None, [stage]) for path in paths for stage in _stages(path)]
    if len(groups) > len(_COLOURS):
        raise ZeroError(
            f"a report overlays at most {len(_COLOURS)} runs or arms, not {len(groups)}"
        )
    runs = [
        _Run.read(path, colour, arm)
        for (arm, members), colour in zip(groups, _COLOURS, strict=False)
        for path in members
    ]
    if lacking := [run for run in runs if x_axis and x_axis not in run.columns]:
        raise ZeroError(f"the run in {lacking[0].directory.path} has no record of its {x_axis}")
    names = dict.fromkeys(name for run in runs for name in run.config)
    pages = jinja2.Environment(loader=jinja2.PackageLoader("zero.web", "."), autoescape=True)
    return pages.get_template("report.html").render(
        runs=runs,
        charts=list(_charts(runs, x_axis)),
        openings=[(run, models) for run in runs if (models := _openings(run))],
        settings={name: [str(run.config.get(name, "")) for run in runs] for name in names},
    )


def is_report(file: IO[bytes]) -> bool:
    return b"\n<title>Zero: " in file.read(256)


def _charts(runs: list[_Run], x_axis: str | None) -> Iterator[tuple[str, str, str]]:
    if rated := [run for run in runs if len(stored_curve(run.directory)) > 1]:
        caption = (
            "Over each run's own untrained network, so runs share no scale; zero rate gives one. "
            "The bands are 95% intervals, the darker for the curve's shape alone."
        )
        yield "Elo", caption, _picture(rated, _draw_elo, x_axis or "minutes")
    if alike := [run for run in rated if run.has_a_reference()]:
        caption = (
            "The dashed line is a run of the cpu preset. A larger network starts later, and should "
            "pass its end. Either curve's height is uncertain by several hundred Elo."
        )
        yield "Elo beside the reference", caption, _picture(alike, _draw_reference, "teraflops")
    met = [
        {each.terms: each.opponent for each in opponents.stored_results(run.directory)}
        for run in runs
    ]
    for terms, name in collections.ChainMap(*met).items():
        caption = (
            "The opponent is rated 0, so runs share this scale. The bars are 95% intervals, and a "
            "triangle marks the bound that a clean sweep gives."
        )
        having = [run for run, its in zip(runs, met, strict=True) if terms in its]
        draw = functools.partial(_draw_against, terms=terms)
        yield f"Elo against {name}", caption, _picture(having, draw, x_axis or "teraflops")
    for name, (title, caption) in _CHARTS.items():
        if having := [run for run in runs if name in run.columns]:
            draw = functools.partial(_draw_metric, name=name)
            yield title, caption, _picture(having, draw, x_axis or "minutes")


def _picture(runs: list[_Run], draw: Callable[[Axes, _Run, str], Curve], x_axis: str) -> str:
    figure = Figure(figsize=(5, 2.7), layout="constrained")
    axes = figure.subplots()
    curves = [draw(axes, run, x_axis) for run in runs]
    for arm, colour in {run.arm: run.colour for run in runs if run.arm is not None}.items():
        members = [curve for run, curve in zip(runs, curves, strict=True) if run.arm == arm]
        _draw_arm(axes, members, colour)
    for run in runs:
        for begins in run.at(x_axis, run.stage_ends()):
            axes.axvline(begins, color=run.colour, linestyle=":", linewidth=0.8)
    axes.set_xlabel(f"{x_axis.capitalize()} of training")
    axes.set_xlim(left=0)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(drawn := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return base64.b64encode(drawn.getvalue()).decode()


def _draw_arm(axes: Axes, curves: list[Curve], colour: str) -> None:
    """The mean of the curves where all of them have points, with its 95% interval."""
    if len(curves) < 2 or not all(len(xs) for xs, _ in curves):
        return
    first, last = max(xs[0] for xs, _ in curves), min(xs[-1] for xs, _ in curves)
    if first <= last:
        places = np.linspace(first, last, _MOST_POINTS)
        values = np.array([np.interp(places, *curve) for curve in curves])
        mean, margin = values.mean(axis=0), margin_of_mean(values)
        axes.fill_between(places, mean - margin, mean + margin, color=colour, alpha=0.18, lw=0)
        axes.plot(places, mean, color=colour, linewidth=2)


def _style(run: _Run) -> dict[str, Any]:
    """A run of an arm is drawn faintly, behind the arm's mean."""
    return {"color": run.colour} | ({} if run.arm is None else {"alpha": 0.4, "linewidth": 0.7})


def _draw_elo(axes: Axes, run: _Run, x_axis: str) -> Curve:
    iterations, elos, wide, narrow = map(np.array, zip(*stored_curve(run.directory), strict=True))
    xs = run.at(x_axis, iterations)
    for interval in (wide, narrow) if run.arm is None else ():
        axes.fill_between(xs, *interval.T, color=run.colour, alpha=0.13, linewidth=0)
    axes.plot(xs, elos, ".-", **_style(run))
    return xs, elos


def _draw_reference(axes: Axes, run: _Run, x_axis: str) -> Curve:
    xs, elos = _draw_elo(axes, run, x_axis)
    axes.plot(*zip(*reference.CURVE, strict=True), "--", color="#888888")
    axes.set_xscale("symlog", linthresh=10)
    return xs, elos


def _draw_against(axes: Axes, run: _Run, x_axis: str, terms: str) -> Curve:
    results = [each for each in opponents.stored_results(run.directory) if each.terms == terms]
    xs = run.at(x_axis, [each.iteration for each in results])
    elos, lows, highs = np.array([each.elo() for each in results], float).T
    is_known = ~np.isnan(elos)
    axes.plot(xs, elos, ".-", **_style(run))
    axes.vlines(xs[is_known], lows[is_known], highs[is_known], **_style(run))
    for bounds, marker in ((highs, "v"), (lows, "^")):
        axes.plot(xs[~is_known], bounds[~is_known], marker, **_style(run))
    return xs[is_known], elos[is_known]


def _draw_metric(axes: Axes, run: _Run, x_axis: str, name: str) -> Curve:
    points = np.column_stack([run.columns[x_axis], run.columns[name]])
    points = points[~np.isnan(points[:, 1])]
    means = [part.mean(axis=0) for part in np.array_split(points, min(len(points), _MOST_POINTS))]
    xs, values = np.transpose(means)
    axes.plot(xs, values, ".-" if len(means) < 20 else "-", **_style(run))
    if name in _SHARES:
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    elif name.endswith("_a_second"):
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))
        axes.update_datalim([(0, 0)])
    return xs, values


def _openings(run: _Run) -> list[dict[str, Any]]:
    """For a few models, the policy on the empty board and the line of likeliest moves."""
    if run.config.get("custom_network") or run.config.get("network.architecture") == "2016-value":
        return []
    # The latest first, since a trainer may be about to replace it.
    numbers = watching.early_to_late(run.directory)[::-1]
    found: list[dict[str, Any]] = []
    for iteration in numbers:
        try:
            model = load_model(run.directory.models.path(iteration))
        except ZeroError as error:
            found.append({"iteration": iteration, "error": str(error)})
            continue
        line, sights, moves = Line.empty(model.size), [], []
        for _ in range(min(_OPENING_MOVES, model.size)):
            sights.append(watching.first_sight(model, line, model.komi))
            moves.append(int(np.argmax(sights[-1]["policy"])))
            line = line.play(line.to_play, moves[-1])
        found.append(sights[0] | {"iteration": iteration, "size": model.size, "moves": moves})
    return found[::-1]
