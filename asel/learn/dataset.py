"""Labels and features of the same instances."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from asel.arrays import Ints
from asel.errors import InputError
from asel.io import columns, csv_writer
from asel.tables import folds
from asel.tables.features import Features
from asel.tables.labels import Labels


@dataclass(frozen=True)
class Dataset:
    features: Features
    labels: Labels

    def __getitem__(self, rows: Ints) -> "Dataset":
        return Dataset(self.features[rows], self.labels[rows])

    def grouped_by(self, group: columns.Text) -> "Dataset":
        return replace(self, labels=replace(self.labels, group=group))

    def hashes(self) -> dict[str, str]:
        """SHA-256 of what a model learns from, whatever the order and spelling of the files that held it."""
        labels = self.labels
        of_labels: dict[str, Any] = {"instance": labels.instances}
        for kind, matrix in {"loss": labels.loss, "is_best": labels.is_best, "gap_pct": labels.gap_pct}.items():
            of_labels |= {f"{kind} {name}": column for name, column in zip(labels.algorithms, matrix.T, strict=True)}
        of_features = {"instance": labels.instances, **dict(sorted(self.features.columns.items()))}
        return {"labels": _sha256(of_labels), "features": _sha256(of_features)}


def _sha256(table: columns.Columns) -> str:
    return hashlib.sha256(csv_writer.csv_text(table).encode()).hexdigest()


def join(labels: Labels, features: Features, drop: Sequence[str] = ()) -> Dataset:
    """Joined, and in order of name, so that the order of the tables' rows changes nothing."""
    by_name = sorted(range(len(labels)), key=lambda row: labels.instances[row])
    labels = labels[np.array(by_name)]
    dropped = {name: features.find(name) for name in drop}
    if missing := [name for name, found in dropped.items() if found is None]:
        raise InputError(f'{features.source}: has no feature "{missing[0]}" to drop')
    kept = {name: column for name, column in features.columns.items() if name not in dropped.values()}
    features = replace(features, columns=kept).of(labels.instances)
    return Dataset(features, folds.with_copies(labels, features) if kept else labels)
