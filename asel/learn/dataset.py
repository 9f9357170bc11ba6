"""Labels and features of the same instances."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from asel.errors import InputError
from asel.io import columns, csv_writer
from asel.tables import folds
from asel.tables.features import Features
from asel.tables.labels import Labels


@dataclass(frozen=True)
class Dataset:
    features: Features
    labels: Labels

    def grouped_by(self, group: columns.Text) -> "Dataset":
        return replace(self, labels=replace(self.labels, group=group))

    def hashes(self) -> dict[str, str]:
        """SHA-256 of what a model learns from, whatever the order and spelling of the files that held it."""
        labels, names = self.labels, {"instance": self.labels.instances}
        matrices = {"loss": labels.loss, "is_best": labels.is_best, "gap_pct": labels.gap_pct}
        cells = {
            f"{kind} {name}": each[:, place]
            for kind, each in matrices.items()
            for place, name in enumerate(labels.algorithms)
        }
        contents: dict[str, Any] = {
            "labels": names | cells,
            "features": names | dict(sorted(self.features.columns.items())),
        }
        return {
            name: hashlib.sha256(csv_writer.csv_text(table).encode()).hexdigest() for name, table in contents.items()
        }


def join(labels: Labels, features: Features, drop: Sequence[str] = ()) -> Dataset:
    """Joined, and in order of name, so that the order of the tables' rows changes nothing."""
    labels = labels[np.array(sorted(range(len(labels)), key=labels.instances.__getitem__))]
    dropped = {name: features.find(name) for name in drop}
    if missing := [name for name, found in dropped.items() if found is None]:
        raise InputError(f'{features.source}: has no feature "{missing[0]}" to drop')
    kept = {name: column for name, column in features.columns.items() if name not in dropped.values()}
    features = replace(features, columns=kept).of(labels.instances)
    return Dataset(features, folds.with_copies(labels, features) if kept else labels)
