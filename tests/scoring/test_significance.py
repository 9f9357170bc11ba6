import numpy as np
import pytest
from mlxtend import evaluate
from scipy import stats

from asel.scoring import significance
from support import refusal, rows, run, table


@pytest.mark.parametrize("n", [2, 5, 10, 14, 30, 50, 51, 400])
def test_t_and_wilcoxon_equal_scipys(n):
    differences = np.random.default_rng(n).normal(0.5, 2, n)
    t, signed_rank = stats.ttest_1samp(differences, 0), stats.wilcoxon(differences)

    found = significance.t_test(differences, 0.05)

    assert [found[key] for key in ("statistic", "p", "ci_low", "ci_high")] == pytest.approx(
        [*t, *t.confidence_interval()]
    )
    assert significance.wilcoxon(differences) == pytest.approx(
        {"statistic": signed_rank.statistic, "p": signed_rank.pvalue}
    )


@pytest.mark.parametrize("seed", range(8))
def test_wilcoxon_with_ties_and_zeros_equals_a_count_of_all_signs(seed):
    nonzero = np.random.default_rng(seed).choice([-2.0, -1, 1, 2, 3], 15)
    ranks = stats.rankdata(np.abs(nonzero))
    sums = (np.arange(2**15)[:, None] >> np.arange(15) & 1) @ ranks

    expected = np.mean(np.abs(sums - 60) >= abs(ranks[nonzero > 0].sum() - 60))

    assert significance.wilcoxon(np.append(nonzero, np.zeros(70)))["p"] == pytest.approx(expected)


def test_wilcoxon_on_many_ties_is_the_sign_test_and_then_scipys_approximation():
    signs, many = np.repeat([1.0, -1.0], [50, 30]), np.random.default_rng(0).normal(0.2, 2, 900).round()

    assert significance.wilcoxon(signs)["p"] == pytest.approx(stats.binomtest(30, 80).pvalue)
    assert significance.wilcoxon(many)["p"] == pytest.approx(stats.wilcoxon(many).pvalue)


def p_of(test, metric, pairs):
    scores = "".join(f"base,{i},{base}\nnew,{i},{new}\n" for i, (base, new) in enumerate(pairs))
    [row] = [
        row for row in table("test-significance", stdin=f"selector,instance,{metric}\n{scores}") if row["test"] == test
    ]
    return float(row["p"])


def test_ties_are_no_evidence():
    assert p_of("mcnemar", "correct", [(0, 1), (1, 0)] * 20) == 1
    assert p_of("wilcoxon", "loss", [(1, 0)] * 4 + [(1, 1)] * 16) == 2 / 2**4


def test_rounding_breaks_no_tie():
    # Four gains and one loss of a tenth, and one draw: the sign test on five.
    pairs = [(0.2, 0.1), (0.4, 0.3), (0.8, 0.7), (1.1, 1.0), (0.2, 0.3), (0.1 + 0.2, 0.3)]

    assert p_of("wilcoxon", "loss", pairs) == 2 * (1 + 5) / 2**5


@pytest.mark.parametrize("checksum", ["tested", "unknown"])
def test_copies_of_a_split_count_once(checksum):
    def found(repeats):
        scores = [
            f"{name},{repeat},{(fold + repeat) % 5},40,10,{100 + fold},{loss}\n"
            for name, losses in {"a": [5, 5, 5, 5, 5], "b": [1, 2, 3, 7.5, 4]}.items()
            for repeat in range(repeats)
            for fold, loss in enumerate(losses)
        ]
        return table(
            "test-significance", stdin=f"selector,repeat,fold,n_train,n_test,{checksum},loss\n" + "".join(scores)
        )

    assert found(4) == found(1)


@pytest.mark.parametrize("seed", range(20))
def test_mcnemar_and_the_f_test_equal_mlxtends(seed):
    rng = np.random.default_rng(seed)
    correct = (rng.random((4, n := 12 * (seed + 1))) < [[0.8], [0.6], [0.7], [0.5]]).astype(int)
    counts = evaluate.mcnemar_table(np.ones(n, int), correct[0], correct[1])

    pair, overall = significance.mcnemar(correct[1] - correct[0]), significance.f_test(correct)

    assert (pair.get("statistic"), pair["p"]) == pytest.approx(
        evaluate.mcnemar(counts, exact=counts[0, 1] + counts[1, 0] < 25)
    )
    assert (overall["statistic"], overall["p"]) == pytest.approx(evaluate.ftest(np.ones(n, int), *correct))


def test_no_disagreement_gives_p_1():
    same = np.zeros(9)
    found = (
        significance.mcnemar(same),
        significance.wilcoxon(same),
        significance.t_test(same, 0.05),
        significance.f_test(np.eye(9)[[0, 0]]),
    )

    assert [each["p"] for each in found] == [1, 1, 1, 1]


def test_holm_steps_down_and_never_falls():
    assert significance.holm(np.array([0.04, 0.01, 0.03, 0.9])) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_the_papers_corrected_t_tests_come_out_to_four_digits(data):
    if not (path := data / "tsp-paper" / "gap-mae-by-seed.csv").exists():
        pytest.skip("this excerpt is not among the downloads")
    lines = [f"{row['pipeline']},{row['seed']},128,32,{row['gap_mae']}\n" for row in rows(path.read_text())]

    found = table("test-significance", stdin="selector,repeat,n_train,n_test,gap_mae_pct\n" + "".join(lines))

    corrected = [
        [float(row[name]) for row in found if row["test"] == "corrected_t"] for name in ("statistic", "p", "p_adjusted")
    ]
    assert corrected[0] == pytest.approx([2.0939, 2.1755, 1.7007], abs=5e-5)
    assert corrected[1:] == [
        pytest.approx([0.04513, 0.03789, 0.09970], abs=5e-6),
        pytest.approx([0.11366] * 3, abs=5e-6),
    ]


def test_coverage_is_tested_against_its_level():
    scores = "selector,fold,n_train,n_test,coverage,level\n" + "".join(
        f"s,{k},40,10,{c},0.9\n" for k, c in enumerate([0.6, 0.7, 0.8])
    )

    corrected = table("test-significance", stdin=scores)[0]

    # The differences have mean -0.2 and deviation 0.1.
    assert (corrected["test"], corrected["baseline"]) == ("corrected_t", "level")
    assert float(corrected["statistic"]) == pytest.approx(-0.2 / (0.1 * (1 / 3 + 10 / 40) ** 0.5))


def test_instances_get_the_f_test_then_mcnemar_with_bonferroni():
    results = {"a": "11111111", "b": "00000011", "c": "11111110"}
    scores = "".join(f"{name},{i},{hit}\n" for name, hits in results.items() for i, hit in enumerate(hits))

    found = table("test-significance", "--correction", "bonferroni", stdin="selector,instance,correct\n" + scores)

    assert [(row["test"], row["selector"]) for row in found] == [("f_test", ""), ("mcnemar", "b"), ("mcnemar", "c")]
    assert [(float(row["p"]), float(row["p_adjusted"])) for row in found[1:]] == [(2 / 2**6, 4 / 2**6), (1, 1)]


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ("selector,fold,n_train,n_test,loss\na,1,4,1,0\nb,1,4,1,1\n", "a single split"),
        ("selector,fold,n_train,n_test,loss\na,1,4,1,0\na,2,4,1,0\nb,1,4,1,1\nb,3,4,1,1\n", "different splits"),
        ("selector,fold,n_train,n_test,loss\na,1,4,1,0\na,2,4,1,0\nb,1,3,2,1\nb,2,4,1,1\n", "different splits"),
        ("selector,repeat,instance,loss\na,1,x,0\na,2,x,0\n", "appears twice"),
        ("selector,loss\na,0\nb,1\n", "--by split"),
    ],
)
def test_refusals(scores, message):
    assert message in refusal("test-significance", stdin=scores)


def test_selectors_from_different_fold_seeds_are_refused(toy):
    first, second = (
        run("train", toy[0], "--selectors", name, "--seed", seed).stdout
        for seed, name in enumerate(["majority", "single_best"])
    )

    scores = run("evaluate", "--labels", toy[0], stdin=first + second).stdout

    assert "different splits" in refusal("test-significance", stdin=scores)


def test_a_metrics_spelling_does_not_change_its_test():
    scores = "selector,instance,correct\na,x,0\na,y,0\nb,x,1\nb,y,1\n"

    assert table("test-significance", "--metrics", "Correct", stdin=scores) == table("test-significance", stdin=scores)
