"""The papers' own figures, from their own tables."""

import pytest

from support import CONSTRUCTIONS, ROOT, rows, shell


def test_protocol_a_on_the_authors_table(data, tmp_path):
    source = data / "tsp-paper" / "dataset.csv"

    done = shell(
        f"""python -m experiments.tsp_authors features "{source}" > features.csv
        python -m experiments.tsp_authors runs "{source}" | asel-label --algorithms {" ".join(CONSTRUCTIONS)} |
          tee labels.csv |
          asel-train --features features.csv --selectors majority rule:by=type logistic forest xgboost |
          asel-evaluate --labels labels.csv --by selector""",
        tmp_path,
        PYTHONPATH=str(ROOT),
    )

    found = [[float(row[name]) for name in ("accuracy_strict", "regret", "catastrophic")] for row in rows(done.stdout)]
    assert found[0] == pytest.approx([0.4688, 1.849, 0.2368], abs=5e-4)
    assert found[1] == pytest.approx([0.6813, 0.074, 0.0066], abs=5e-4)
    assert [row[0] for row in found[2:]] == pytest.approx([0.8, 0.8, 0.7938], abs=0.04)


def test_protocol_bs_boosted_quantiles_on_the_authors_table(data, tmp_path):
    """XGBoost's own quantile objective gives three times this width since version 3.4."""
    source = data / "tsp-paper" / "dataset.csv"

    done = shell(
        f"""python -m experiments.tsp_authors features "{source}" > features.csv
        python -m experiments.tsp_authors runs "{source}" | asel-label --algorithms {" ".join(CONSTRUCTIONS)} |
          tee labels.csv |
          asel-train --features features.csv --selectors xgboost+quantile --holdout 0.2 --repeats 8 |
          asel-evaluate --labels labels.csv --by selector""",
        tmp_path,
        PYTHONPATH=str(ROOT),
    )

    [found] = rows(done.stdout)
    assert float(found["width_median_pct"]) == pytest.approx(13.90, abs=4)
    assert float(found["coverage"]) == pytest.approx(0.6888, abs=0.1)
