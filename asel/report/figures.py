"""The report's charts. Each function draws on the axes that it is given."""

import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from asel.arrays import Bools, Floats, Ints
from asel.errors import import_extra
from asel.learn import preprocessing
from asel.report.study import Drawing
from asel.report.verdict import Standing
from asel.scoring.outcomes import Outcomes
from asel.tables.labels import Labels, single_best

Chart = Callable[[Any], None]

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6a3d9a")  # safe for colour blindness
GREY = "#a0a6ad"
MOST_MARKS = 1500
MOST_INTERVALS = 400  # intervals crowd a chart sooner than dots do
MOST_CONFUSED = 8
# Each colour has its own marker and dashes, so that a chart can be read in grey.
_MARKERS = ("o", "^", "s", "x", "D", "+", "v")
_DASHES = ("-", "--", ":", "-.", (0, (2, 4)), (0, (10, 2)), (0, (4, 1, 1, 1, 1, 1)))
_GUIDE = {"color": "#444", "linewidth": 0.8, "linestyle": "--", "zorder": 0}
_SHORTEST_SECONDS = 1e-3  # a recorded 0 has no place on a logarithmic axis
_STYLE = {
    "font.size": 10.5, "axes.spines.top": False, "axes.spines.right": False, "axes.edgecolor": GREY,
    "legend.frameon": False, "legend.fontsize": 9, "legend.handlelength": 3,
    "text.parse_math": False, "svg.hashsalt": "asel", "pdf.fonttype": 42,
}  # fmt: skip


def render(chart: Chart, file_type: str) -> bytes:
    matplotlib, output = import_extra("matplotlib", "report"), io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a name in a script that the font lacks is no reason for noise
        figure = import_extra("matplotlib.figure", "report").Figure((5.2, 3.9), layout="constrained")
        chart(figure.add_subplot())
        figure.savefig(output, format=file_type, metadata={"Date" if file_type == "svg" else "CreationDate": None})
    return output.getvalue()


def _short(name: str, length: int = 26) -> str:
    return name if len(name) <= length else f"{name[: length - 9]}…{name[-8:]}"


def _legend(axes: Any, marks: Sequence[Any], names: Sequence[str]) -> None:
    across = min(len(names), 3 if max(map(len, names)) < 17 else 2)
    axes.figure.legend(marks, list(map(_short, names)), loc="outside lower center", ncols=across, columnspacing=1)
    axes.figure.set_figheight(3.7 + 0.2 * (len(names) / across))


def _plain_ticks(*scales: Any) -> None:
    for scale in scales:
        scale.set_major_formatter(lambda value, _: f"{value:g}")
        scale.set_minor_formatter("")


def _rows(axes: Any, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), map(_short, names))
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.figure.set_figheight(1.1 + 0.3 * len(names))


def _leading(labels: Labels) -> list[int]:
    """The algorithm of least loss and the most frequent winners. Its place here sets each one's look in every chart."""
    merit = labels.is_best.sum(axis=0).astype(float)
    merit[single_best(labels.loss.mean(axis=0))] = np.inf
    return np.argsort(-merit, kind="stable")[: len(COLOURS)].tolist()


def _sample(count: int, most: int = MOST_MARKS) -> Ints:
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


def gap_closed(axes: Any, ranked: Sequence[Standing]) -> None:
    """Anything worse than -100% is pinned to the edge, so that it does not squeeze the rest."""
    for row, each in enumerate(ranked):
        colour = COLOURS[0] if each.gap_closed > 0 else GREY
        axes.plot(np.clip([each.low, each.high], -1, 1), [row, row], color=colour, linewidth=2)
        axes.plot(max(each.gap_closed, -1), row, "o" if each.gap_closed >= -1 else "<", color=colour)
    for place, name in ((0, "single best"), (1, "oracle")):
        axes.axvline(place, **_GUIDE)
        axes.text(place, 1.02, name, transform=axes.get_xaxis_transform(), ha="center", fontsize=9)
    _rows(axes, [each.selector for each in ranked])
    axes.xaxis.set_major_formatter(lambda value, _: f"{value:.0%}")
    axes.set_xlabel("gap closed, with its 95% interval")


def profile(axes: Any, labels: Labels, outcomes: Outcomes | None, selector: str | None) -> None:
    """The share of instances solved within a time, or within a regret, by the best few algorithms and a selector."""
    timed = labels.objective == "time"
    cost = labels.success_seconds if timed else labels.loss - labels.loss.min(axis=1, keepdims=True)
    cost = np.where(labels.ok_runs > 0, cost, np.inf)
    curves: list[tuple[str, Floats, dict[str, Any]]] = [
        (labels.algorithms[algorithm], cost[:, algorithm], {"color": colour, "linestyle": dashes})
        for algorithm, colour, dashes in zip(_leading(labels), COLOURS, _DASHES, strict=False)
    ]
    if timed:
        curves.append(("oracle", cost.min(axis=1), {"color": GREY, "marker": "o", "markersize": 4, "markevery": 12}))
    if outcomes is not None and selector:
        if timed:
            own = np.where(outcomes.failed > 0, np.inf, outcomes.loss)
        else:
            own = np.where(outcomes.failed == 1, np.inf, outcomes.regret)
        curves.append((selector, own[outcomes.selector.isin(selector)], {"color": "black", "linewidth": 2.6}))
    positive = cost[np.isfinite(cost) & (cost > 0)]
    low, high = (np.quantile(positive, 0.02), positive.max()) if len(positive) else (1e-3, 1.0)
    grid = np.geomspace(min(low, high / 20), high * 1.05, 200)
    marks = [
        axes.plot(grid, np.searchsorted(np.sort(values), grid, "right") / len(values), **look)[0]
        for _, values, look in curves
    ]
    axes.set(xscale="log", ylim=(0, 1.02), xlabel="seconds" if timed else "regret", ylabel="instances within it")
    axes.yaxis.set_major_formatter(lambda value, _: f"{value:.0%}")
    _plain_ticks(axes.xaxis)
    _legend(axes, marks, [name for name, _, _ in curves])


def instance_space(axes: Any, x: Floats, labels: Labels) -> None:
    ranks = preprocessing.ranked(x, 0)(x)
    ranks -= ranks.mean(axis=0)
    rows = _sample(len(x))
    _, eigenvectors = np.linalg.eigh(ranks.T @ ranks)  # by rising variance
    places = ranks[rows] @ eigenvectors[:, [-1, -2]]
    winner = labels.winner[rows]
    leading = _leading(labels)
    groups = [
        (labels.algorithms[algorithm], winner == algorithm, {"color": colour, "marker": marker})
        for algorithm, colour, marker in zip(leading, COLOURS, _MARKERS, strict=False)
    ]
    groups.append(("other or none", ~np.isin(winner, leading), {"color": GREY, "marker": "_"}))
    groups = [group for group in groups if group[1].any()]
    marks = [axes.scatter(*places[chosen].T, s=18, alpha=0.8, linewidths=1, **look) for _, chosen, look in groups]
    axes.set(xticks=[], yticks=[], xlabel="first principal component", ylabel="second principal component")
    _legend(axes, marks, [name for name, _, _ in groups])


def confusion(axes: Any, counts: Ints, algorithms: Sequence[str]) -> None:
    mentions = counts.sum(axis=0) + counts.sum(axis=1)
    shown = np.sort(np.argsort(-mentions, kind="stable")[:MOST_CONFUSED])
    counts, names = counts[np.ix_(shown, shown)], [_short(algorithms[each], 18) for each in shown]
    centres = np.arange(len(shown))
    axes.pcolormesh(centres, centres, counts, cmap="Blues", vmin=0, edgecolors="white")
    for (best, picked), count in np.ndenumerate(counts):
        colour = "white" if count > 0.6 * counts.max() else "black"
        axes.text(picked, best, count, ha="center", va="center", color=colour)
    axes.set_xticks(range(len(names)), names, rotation=35, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="picked", ylabel="should have been", ylim=(len(names) - 0.5, -0.5))


def bars(axes: Any, names: Sequence[str], shares: Floats, label: str, target: float | None = None) -> None:
    axes.barh(range(len(names)), shares, color=COLOURS[0], height=0.65)
    if target is not None:
        axes.axvline(target, **_GUIDE | {"zorder": 2})
    _rows(axes, names)
    axes.xaxis.set_major_formatter(lambda value, _: f"{100 * value:g}%")
    axes.set_xlabel(label)


def _against_diagonal(axes: Any, x: Floats, y: Floats, odd: Bools, names: tuple[str, str]) -> None:
    """Dots, and crosses for the odd ones, with a name for each kind."""
    dots = axes.scatter(x[~odd], y[~odd], s=12, color=COLOURS[0], alpha=0.7, linewidths=0, zorder=3)
    crosses = axes.scatter(x[odd], y[odd], s=24, color=COLOURS[5], marker="x", linewidths=1.2, zorder=3)
    ends = min(x.min(), y.min()), max(x.max(), y.max())
    axes.plot(ends, ends, **_GUIDE)
    _plain_ticks(axes.xaxis, axes.yaxis)
    if odd.any():
        _legend(axes, [dots, crosses], names)


def against_single_best(axes: Any, outcomes: Outcomes, rows: Ints) -> None:
    """A failure lies beyond the limit, at its penalty."""
    rows = rows[_sample(len(rows))]
    single, own = np.maximum([outcomes.single_best_loss[rows], outcomes.loss[rows]], _SHORTEST_SECONDS)
    limit = outcomes.limit[rows]
    axes.set(xscale="log", yscale="log", xlabel="single best (seconds)")
    axes.set_ylabel(f"{_short(outcomes.selector.at(0))} (seconds)")
    for draw in (axes.axhline, axes.axvline):
        draw(limit.max(), **_GUIDE | {"linestyle": ":"})
    axes.text(0.01, limit.max(), "limit", transform=axes.get_yaxis_transform(), va="bottom", fontsize=9)
    _against_diagonal(axes, single, own, np.maximum(single, own) > limit, ("both solved it", "penalty charged"))


def _forecasts(axes: Any, true: Floats, forecast: Floats, low: Floats, high: Floats, covered: Floats) -> None:
    axes.vlines(true, low, high, color=GREY, alpha=0.45, linewidth=0.8)
    _against_diagonal(axes, true, forecast, covered == 0, ("inside its interval", "outside"))


def excess(axes: Any, outcomes: Outcomes, rows: Ints) -> None:
    rows = rows[_sample(len(rows), MOST_INTERVALS)]
    true, forecast = outcomes.true_gap_pct[rows], outcomes.gap_pct[rows]
    bottom, top = 0.6 * min(true.min(), forecast.min()) - 0.05, 1.5 * max(true.max(), forecast.max(), 1)
    axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    axes.set_yscale("symlog", linthresh=1, linscale=0.3)
    axes.set(xlim=(bottom, top), ylim=(bottom, top), xlabel="true excess (%)", ylabel="forecast excess (%)")
    low, high = outcomes.gap_low_pct[rows], outcomes.gap_high_pct[rows].clip(max=top)
    _forecasts(axes, true, forecast, low, high, outcomes.covered[rows])


def runtimes(axes: Any, outcomes: Outcomes, rows: Ints) -> None:
    rows = rows[_sample(len(rows), MOST_INTERVALS)]
    columns = outcomes.true_seconds, outcomes.seconds, outcomes.seconds_low, outcomes.seconds_high
    true, forecast, low, high = (column[rows].clip(_SHORTEST_SECONDS, outcomes.limit[rows]) for column in columns)
    axes.set(xscale="log", yscale="log", xlabel="true seconds", ylabel="forecast seconds")
    _forecasts(axes, true, forecast, low, high, outcomes.covered[rows])


def solution(axes: Any, drawing: Drawing) -> None:
    size = 3 if sum(map(len, drawing.lines)) < 400 else 0
    for number, line in enumerate(drawing.lines):
        look = number % len(COLOURS)
        axes.plot(*line.T, color=COLOURS[look], linestyle=_DASHES[look], linewidth=0.9, marker="o", markersize=size)
    axes.plot(*drawing.lines[0][0], "s", color="black")
    axes.set_aspect("equal")
    axes.set_axis_off()
