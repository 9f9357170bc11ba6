"""asel-train: from labels and features to predictions or a model."""

from collections.abc import Sequence
from pathlib import Path

from asel.errors import InputError
from asel.io import columns, csv_writer, files, sheet
from asel.learn import importance
from asel.learn.cross_validation import Validation
from asel.learn.dataset import Dataset
from asel.learn.recipes import Recipe
from asel.model import encoding
from asel.tables import runs


def column(name: str, table: sheet.Sheet, data: Dataset) -> columns.Text:
    """Each instance's cell in a column of the labels table or the features. `none` is empty for all."""
    if table.has(name):
        instance, cells = table.text("instance"), table.text(name)
        of_instance = cells[runs.per_instance(table, instance, name, cells.codes, ~cells.isin(""))]
        return of_instance[columns.Text.of(data.labels.instances).positions(instance.names)]
    if found := data.features.find(name):
        return encoding.as_text(data.features.columns[found])
    if name != "none":
        raise InputError(f'{table.source}: has no column "{name}", and nor do the features')
    return columns.Text.filled("", len(data.labels))


def untunable(chosen: Sequence[Recipe]) -> list[str]:
    """The selectors without a setting that tuning could search. It is an error if that is all of them."""
    names = [selector.name for selector in chosen if set(selector.learner.space) <= set(selector.pinned)]
    if len(names) == len(chosen):
        raise InputError(f"--tune finds nothing to tune in {', '.join(names)}; leave it out, or choose a classifier")
    return names


def write_details(done: Sequence[Validation], data: Dataset, folder: str) -> None:
    key = ("selector", "repeat", "fold")
    headers = {"fits": key, "tuning": (*key, "trial", "kind", "accuracy", "settings"), "importance": (*key, "feature")}
    found = {
        name: columns.from_rows([row for fit in done for row in fit.details[name]], headers[name]) for name in headers
    }
    for name, table in (found | {"collinearity": importance.collinearity(data.features)}).items():
        files.write(Path(folder, f"{name}.csv"), csv_writer.csv_text(table))
