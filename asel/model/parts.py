"""The model format: the tag and fields of each part, what absent fields mean, and the migrations.

The tags are the format, and the classes may be renamed freely. A new field needs only an entry under `added`. Any other
change needs a new FORMAT, and a migration from the one before it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from asel.model import choosers, encoding, gaps, novelty, predictors, runtimes, schedules
from asel.model.model import Model

FORMAT = 1
# From each older format to the next: a function of the `meta` and the arrays that changes both in place.
MIGRATIONS: dict[int, Callable[[dict[str, Any], dict[str, Any]], None]] = {}

Sizes = dict[str, int]  # of the named dimensions; the first array that has one sets it for all others
Check = Callable[[Any, Sizes], bool]


class DamagedError(Exception):
    """The file's contents are not a model."""


@dataclass(frozen=True)
class Part:
    kind: type
    fields: Mapping[str, Check]
    added: Mapping[str, tuple[Check, Any]] = field(default_factory=dict)  # each with its value where a file lacks it
    rules: Mapping[str, Check] = field(default_factory=dict)  # on the whole part, by what is wrong if one fails

    @property
    def names(self) -> list[str]:
        return [*self.fields, *self.added]


def verify(value: Any, sizes: Sizes) -> bool:
    """Raise unless the arrays fit together. So an error in predicting is always a bug, and never the file's fault."""
    tag = TAGS[type(value)]
    part = PARTS[tag]
    checks = {**part.fields, **{name: check for name, (check, _) in part.added.items()}}
    for name, check in checks.items():
        if not check(getattr(value, name), sizes):
            raise DamagedError(f"{tag}.{name} does not fit the rest")
    for fault, rule in part.rules.items():
        if not rule(value, sizes):
            raise DamagedError(fault)
    return True


def _has_shape(shape: tuple[int, ...], wanted: tuple[str | int, ...], sizes: Sizes) -> bool:
    return len(shape) == len(wanted) and all(
        size == (sizes.setdefault(name, size) if isinstance(name, str) else name)
        for size, name in zip(shape, wanted, strict=True)
    )


def _array(*shape: str | int, kinds: str = "biuf") -> Check:
    return lambda value, sizes: (
        isinstance(value, np.ndarray) and value.dtype.kind in kinds and _has_shape(value.shape, shape, sizes)
    )


def _indexes(length: str, *, below: str) -> Check:
    is_array = _array(length, kinds="iu")
    return lambda value, sizes: is_array(value, sizes) and bool(((value >= 0) & (value < sizes[below])).all())


def _names(length: str | None = None) -> Check:
    def check(value: Any, sizes: Sizes) -> bool:
        is_names = isinstance(value, list) and all(isinstance(name, str) for name in value)
        return is_names and (length is None or _has_shape((len(value),), (length,), sizes))

    return check


def _plain(*kinds: type) -> Check:
    return lambda value, sizes: isinstance(value, kinds)


def _optional(check: Check) -> Check:
    return lambda value, sizes: value is None or check(value, sizes)


def _part(*tags: str, **own_sizes: str | int) -> Check:
    """With `own_sizes`, the part shares only those dimensions with the rest."""

    def check(value: Any, sizes: Sizes) -> bool:
        own = {name: sizes[size] if isinstance(size, str) else size for name, size in own_sizes.items()}
        return TAGS.get(type(value)) in tags and verify(value, own or sizes)

    return check


def _sets_columns(encoder: encoding.Encoder, sizes: Sizes) -> bool:
    if not all(_names()(known, sizes) for known in encoder.categories.values()):
        return False
    sizes["columns"] = len(encoder.owners)
    sizes["gap_columns"] = sizes["columns"] + sizes["algorithms"]
    return True


def _has_nodes(trees: predictors.Trees, sizes: Sizes) -> bool:
    nodes = np.append(trees.roots, trees.children)
    return len(trees.roots) > 0 and -sizes["leaves"] <= nodes.min() and nodes.max() < sizes["splits"]


def _has_no_cycle(trees: predictors.Trees, sizes: Sizes) -> bool:
    return bool(((trees.children < 0) | (trees.children > np.arange(sizes["splits"])[:, None])).all())


def _fills_leaves(members: predictors.Members, sizes: Sizes) -> bool:
    start = members.start
    spans = len(start) == sizes["leaves"] + 1 and start[0] == 0 and start[-1] == len(members.rows)
    return spans and bool((start[1:] > start[:-1]).all())


def _chains_layers(dense: predictors.Dense, sizes: Sizes) -> bool:
    widths = ["columns", *(f"hidden {number}" for number in range(len(dense.weights) - 1)), "outputs"]
    return len(dense.weights) == len(dense.biases) > 0 and all(
        _array(inputs, outputs)(weights, sizes) and _array(outputs)(bias, sizes)
        for weights, bias, inputs, outputs in zip(dense.weights, dense.biases, widths, widths[1:], strict=False)
    )


def _has_its_layers(attention: predictors.Attention, sizes: Sizes) -> bool:
    shapes: dict[str, list[tuple[str | int, ...]]] = {
        "embed": [("width", "columns"), ("width", "columns" if attention.token_each else 1)],
        **{name: [("inner", "width"), ("inner",)] for name in ("query", "key", "value")},
        "merge": [("width", "inner"), ("width",)],
        "feed": [("width", "width"), ("width",)],
        "output": [("outputs", "width"), ("outputs",)],
        **{name: [("width",), ("width",)] for name in ("norm1", "norm2")},
    }
    for name, wanted in shapes.items():
        layer = attention.layers.get(name)
        if not isinstance(layer, list) or len(layer) != len(wanted):
            return False
        if not all(_array(*shape)(array, sizes) for array, shape in zip(layer, wanted, strict=True)):
            return False
    return attention.heads > 0 and sizes["inner"] % attention.heads == 0


def _has_its_duels(vectors: predictors.SupportVectors, sizes: Sizes) -> bool:
    return vectors.classes == sizes["outputs"] and 2 * sizes["duels"] == vectors.classes * (vectors.classes - 1)


_NUMBER = _plain(int, float)
_PREDICTORS = ("Trees", "Dense", "Neighbours", "SupportVectors", "Attention")

PARTS = {
    "Model": Part(
        Model,
        {
            "selector": _plain(str),
            "seed": _plain(int),
            "objective": _plain(str),
            "algorithms": _names("algorithms"),
            "limit": _optional(_NUMBER),
            "n_train": _plain(int),
            "encoder": _part("Encoder"),
            "scaler": _part("Linear", "Ranks"),
            "chooser": _part("Constant", "Classifier", "Blend"),
            "pays_for_features": _plain(bool),
            "feature_order": _names(),
            "novelty": _optional(_part("Novelty")),
            "gap": _optional(
                _part("QuantileForest", "BoostedQuantiles", "Conformal", columns="gap_columns", algorithms="algorithms")
            ),
            "level": _optional(_NUMBER),
            "scheduler": _optional(_part("Scheduler")),
        },
        added={
            "ranking": (_optional(_indexes("algorithms", below="algorithms")), None),
            "win_shares": (_optional(_array("algorithms")), None),
            "missing_shares": (_optional(_array("numeric")), None),
            "losses": (_optional(_array("instances", "algorithms")), None),
            "typical_seconds": (_optional(_array("algorithms")), None),
            "instance_names": (_optional(_array("name bytes", kinds="u")), None),
            "cores": (lambda cores, sizes: isinstance(cores, int) and cores > 0, 1),
            "runtimes": (_optional(_part("Runtimes")), None),
            "feature_versions": (_plain(dict), {"tsp": 1, "vrptw": 1}),
        },
    ),
    "Encoder": Part(
        encoding.Encoder,
        {"numeric": _names("numeric"), "medians": _array("numeric"), "categories": _plain(dict)},
        rules={"a feature's categories are not names": _sets_columns},
    ),
    "Linear": Part(encoding.Linear, {"shift": _array("columns"), "scale": _array("columns")}),
    "Ranks": Part(encoding.Ranks, {"knots": _array("columns", "knots")}),
    "Constant": Part(
        choosers.Constant,
        {"algorithm": _plain(int), "share": _NUMBER},
        rules={"its algorithm is not listed": lambda constant, sizes: 0 <= constant.algorithm < sizes["algorithms"]},
    ),
    "Classifier": Part(
        choosers.Classifier, {"algorithms": _indexes("outputs", below="algorithms"), "predictor": _part(*_PREDICTORS)}
    ),
    "Blend": Part(
        choosers.Blend,
        {
            "cost": _array("instances", "algorithms"),
            "is_best": _array("instances", "algorithms"),
            "predictor": _part("Trees"),
            "members": _part("Members"),
        },
        added={
            "sharpness": (_NUMBER, 1.25),
            "mean_loss": (_optional(_array("algorithms")), None),
            "trust": (_NUMBER, 1.0),
            "doubt_from": (_NUMBER, 1.0),
            "doubt_until": (_NUMBER, 2.0),
        },
    ),
    "Trees": Part(
        predictors.Trees,
        {
            "roots": _array("trees", kinds="i"),
            "column": _indexes("splits", below="columns"),
            "threshold": _array("splits"),
            "children": _array("splits", 2, kinds="i"),
            "values": _array("leaves", "outputs"),
            "offset": _array("outputs"),
            "importance": _array("columns"),
            "logits": _plain(bool),
        },
        rules={"a tree lacks a node": _has_nodes, "a tree has a cycle": _has_no_cycle},
    ),
    "Members": Part(
        predictors.Members,
        {"start": _array("starts", kinds="iu"), "rows": _indexes("members", below="instances")},
        rules={"a leaf has no training instance": _fills_leaves},
    ),
    "Dense": Part(
        predictors.Dense,
        {"weights": _plain(list), "biases": _plain(list)},
        rules={"its layers do not fit together": _chains_layers},
    ),
    "Neighbours": Part(
        predictors.Neighbours,
        {"points": _array("points", "columns"), "one_hot": _array("points", "outputs"), "count": _plain(int)},
        rules={"it has too few neighbours": lambda neighbours, sizes: 0 < neighbours.count <= sizes["points"]},
    ),
    "SupportVectors": Part(
        predictors.SupportVectors,
        {
            "points": _array("points", "columns"),
            "coefficients": _array("points", "duels"),
            "intercepts": _array("duels"),
            "kernel": _plain(str),
            "gamma": _NUMBER,
            "classes": _plain(int),
        },
        rules={"its duels are not those of its classes": _has_its_duels},
    ),
    "Attention": Part(
        predictors.Attention,
        {"layers": _plain(dict), "heads": _plain(int), "token_each": _plain(bool)},
        rules={"its layers do not fit together": _has_its_layers},
    ),
    "Novelty": Part(
        novelty.Novelty,
        {
            "scaler": _part("Linear"),
            "points": _array("familiar", "columns"),
            "spacing": _array("familiar"),
            "threshold": _NUMBER,
        },
        added={"nearby": (_plain(int), 10)},
    ),
    "QuantileForest": Part(
        gaps.QuantileForest,
        {"targets": _array("instances"), "trees": _part("Trees"), "members": _part("Members"), "level": _NUMBER},
    ),
    "BoostedQuantiles": Part(gaps.BoostedQuantiles, {"trees": _part("Trees", columns="columns", outputs=3)}),
    "Conformal": Part(
        gaps.Conformal,
        {
            "trees": _part("Trees", columns="columns", outputs=1),
            "spread": _optional(_part("Trees", columns="columns", outputs=1)),
            "margin": _NUMBER,
        },
        added={"least_spread": (_NUMBER, 0.02), "upper_margins": (_optional(_array("algorithms")), None)},
    ),
    "Scheduler": Part(
        schedules.Scheduler,
        {
            "seconds": _array("instances", "algorithms"),
            "chance": _array("instances", "algorithms"),
            "sample": _indexes("sample", below="instances"),
            "limit": _NUMBER,
            "budgets": _array("budgets"),
        },
        added={
            "limit_blur": (_NUMBER, 0.7),
            "slice_blur": (_NUMBER, 0.4),
            "uniform_share": (_NUMBER, 0.1),
            "most_slices": (_plain(int), 6),
            "least_gain": (_NUMBER, 0.0005),
        },
    ),
    "Runtimes": Part(
        runtimes.Runtimes,
        {
            "seconds": _array("instances", "algorithms"),
            "chance": _array("instances", "algorithms"),
            "sample": _indexes("sample", below="instances"),
            "limit": _NUMBER,
            "shortest": _NUMBER,
            "ranks": _optional(_part("Ranks")),
            "forest": _optional(_part("Blend", columns="columns", instances="instances", algorithms="algorithms")),
            "tail": _optional(_NUMBER),
            "blur": _NUMBER,
            "uniform_share": _NUMBER,
        },
    ),
}
TAGS = {part.kind: tag for tag, part in PARTS.items()}
