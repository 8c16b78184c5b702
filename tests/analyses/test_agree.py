import csv

import numpy as np
import pytest
from nltk.metrics.agreement import AnnotationTask
from nltk.metrics.distance import interval_distance
from scipy import stats
from statsmodels.stats import inter_rater

from benchmarks.corrected_score import coverage
from sparring.errors import InputError
from tests.support.shared import shared

PAIRED = "item,judge,order,verdict,gold"


def values(judge, *keys):
    return [judge[key] and judge[key]["value"] for key in keys]


def test_llmbar(command):
    path = shared("data/llmbar/natural-verdicts.csv")
    result = command("agree", path)
    published = {"GPT-4": [95.5, 93, 95], "ChatGPT": [81.5, 67, 71], "LLaMA2": [80.5, 70, 79], "Falcon": [74, 50, 52]}
    for name, figures in published.items():
        found = values(result["judges"][name], "accuracy", "accuracy_both", "order_consistency")
        assert found == pytest.approx(np.array(figures) / 100)
    palm = result["judges"]["PaLM2"]
    assert (palm["accuracy"]["value"], palm["missing"]) == (pytest.approx(166 / 196), 4)
    assert palm["accuracy_bounds"] == [0.83, 0.85] and "4 of 200" in result["warnings"][0]

    rows = csv.DictReader(path.read_text().splitlines())
    triples = [(row["judge"], (row["item"], row["order"]), row["verdict"]) for row in rows if row["verdict"]]
    cases = {}
    for _, case, verdict in triples:
        cases.setdefault(case, []).append(int(verdict))
    counts = inter_rater.aggregate_raters([panel for panel in cases.values() if len(panel) == 5])[0]
    assert result["fleiss_kappa"]["value"] == pytest.approx(inter_rater.fleiss_kappa(counts))
    assert result["krippendorff_alpha"]["value"] == pytest.approx(AnnotationTask(triples).alpha())
    assert result["pairs"][0]["cohen_kappa"]["value"] == pytest.approx(
        AnnotationTask(triples).kappa_pairwise(*result["pairs"][0]["judges"])
    )
    assert result["fleiss_kappa"]["n"] <= 100


@pytest.mark.parametrize("orders", [("ab", "BA"), (0, 1), (1, 2), ("original", "Swapped"), ("normal", "flipped")])
@pytest.mark.parametrize("sides", [("A", "b"), (1, 2), ("left", "right")])
def test_a_judge_that_always_picks_the_first_is_never_right_twice(command, table, orders, sides):
    def rows(as_shown):
        for item in range(8):
            for swapped, order in enumerate(orders):
                for judge, answer in (("first", swapped), ("fair", item % 2)):
                    yield item, judge, order, sides[answer ^ (swapped & as_shown)], sides[item % 2]

    result = command("agree", table(PAIRED, *rows(0)))
    keys = "accuracy", "accuracy_both", "order_consistency", "picks_first"
    assert values(result["judges"]["first"], *keys) == [0.5, 0, 0, 1]
    assert values(result["judges"]["fair"], *keys) == [1, 1, 1, 0.5]
    assert command("agree", table(PAIRED, *rows(1)), "--by-position") == result
    assert "--by-position" in result["warnings"][0]


def test_gold_may_name_a_side_as_shown_too(command, table):
    path = table(PAIRED, "1,j,ab,A,A", "1,j,ba,B,B", "2,j,ab,B,B", "2,j,ba,B,A")
    with pytest.raises(InputError, match=r"row 3: gold 'B' differs.*--by-position"):
        command("agree", path)
    assert values(command("agree", path, "--by-position")["judges"]["j"], "accuracy", "accuracy_both") == [0.75, 0.5]


def test_failures_are_missing_and_bound_the_accuracy(command, table):
    said = ["TRUE", "0.0", "", "NA", "null", "Error", "error", "-1", "", ""]
    rows = [(n, "j", verdict, 1 - n % 2) for n, verdict in enumerate(said)]
    path = table("item,judge,verdict,gold", *rows, *((n, "k", 1, "") for n in range(9)))
    result = command("agree", path, "--missing", "error", "--missing=-1")
    j, k = result["judges"].values()
    assert (j["accuracy"]["value"], j["accuracy"]["n"], j["missing"], j["accuracy_bounds"]) == (1, 2, 8, [0.2, 1])
    assert values(k, "accuracy", "accuracy_shared", "accuracy_both") == [5 / 9, 0.5, None]
    assert "8 of 10" in result["warnings"][0] and "'k'" in result["warnings"][1]


def test_none_is_a_class_where_gold_has_it(command, table):
    result = command("agree", table("item,judge,verdict,gold", "1,j,None,none", "2,j,spam,spam", "3,j,none,spam"))
    assert result["missing"] == 0 and result["judges"]["j"]["accuracy"]["value"] == pytest.approx(2 / 3)


def test_repeats_with_or_without_their_column(command, table):
    rows = [(n, "j", verdict, r) for n, said in enumerate(["xxx", "xyx", "yy", "y"]) for r, verdict in enumerate(said)]
    for header, warnings in (("item,judge,verdict,repeat", 0), ("item,judge,verdict,other", 1)):
        result = command("agree", table(header, *rows))
        assert result["judges"]["j"]["instability"]["value"] == pytest.approx(1 / 3)
        assert len(result["warnings"]) == warnings and result["fleiss_kappa"] is None


def test_scores(command, table):
    rng = np.random.default_rng(0)
    gold = rng.integers(1, 9, 30)
    scores = gold + rng.integers(0, 5, (2, 30)) / 2
    rows = [(n, f"j{j}", score, gold[n]) for (j, n), score in np.ndenumerate(scores)]
    path = table("item,judge,score,gold", *rows)
    result = command("agree", path)
    error = (scores[0] - gold).mean()
    expected = [stats.pearsonr(scores[0], gold)[0], stats.spearmanr(scores[0], gold)[0], error, error]
    found = values(result["judges"]["j0"], "pearson", "spearman", "mean_error", "mean_absolute_error")
    assert found == pytest.approx(expected)
    alpha = AnnotationTask([(judge, n, score) for n, judge, score, _ in rows], interval_distance).alpha()
    assert result["krippendorff_alpha"]["value"] == pytest.approx(alpha)
    assert "Spearman" in command("agree", path, text=True)
    assert command("agree", path, "--kind", "labels")["judges"]["j0"]["pearson"] is None


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        (["item,judge,verdict,repeat", "1,j,a,1", "1,j,a,2", "1,j,b,1"], [], "row 4: repeat '1' comes twice"),
        (["item,judge,verdict,gold", "1,j,A,1", "2,j,B,2"], [], "no verdict could be right"),
        (["item,judge,verdict", "1,j,", "2,j,NA"], [], "holds no verdict"),
        (["item,judge,verdict", *(f"{n},j,{n}" for n in range(5)), "5,j,oops"], [], "row 7: verdict 'oops'.*--missing"),
        ([PAIRED, "1,j,ab,A,A", "1,j,,A,A"], [], "row 3: 'order' is empty"),
        ([PAIRED, "1,j,x,A,A", "1,j,y,B,A"], ["--by-position"], "needs two orders"),
    ],
)
def test_bad_tables(command, table, rows, flags, message):
    with pytest.raises(InputError, match=message):
        command("agree", table(*rows), *flags)


def test_a_minus_is_a_verdict_beside_a_plus(command, table):
    judge = command("agree", table("item,judge,verdict,gold", "1,j,+,+", "2,j,-,-", "3,j,-,+", "4,j,,-"))["judges"]["j"]
    assert (judge["accuracy"]["value"], judge["missing"]) == (pytest.approx(2 / 3), 1)


def test_verdicts_that_never_are_the_one_gold_class_get_a_warning(command, table):
    (warning,) = command("agree", table("item,judge,verdict,gold", "1,j,yes,correct", "2,j,no,correct"))["warnings"]
    assert "Gold is never 'no', 'yes'" in warning


def test_a_few_exact_scores_prove_no_exact_judge_and_may_be_classes(command, table):
    result = command("agree", table("item,judge,verdict,gold", *([n, "j", n % 3, n % 3] for n in range(10))))
    error = result["judges"]["j"]["mean_error"]
    # A share of 1 - 0.05 ** (1 / 10) could be missing from ten items, and be out by the span of 2.
    assert [error["low"], error["value"], error["high"]] == pytest.approx([-0.518, 0, 0.518], abs=1e-3)
    assert "--kind labels" in result["warnings"][0]


def panel(table, pairs):
    return table(
        "item,judge,verdict", *((n, j, v) for n, pair in enumerate(pairs) for j, v in zip("ab", pair, strict=True))
    )


@pytest.mark.parametrize(
    ("scale", "codes"),
    [
        ((6, 7, 8, 9), (-1, "-1.0", -99, -999, 999, "ERROR", "failed", "#VALUE!")),
        ((0.25, 0.5, 0, 1), (-1, 9999)),
        (("pass", "fail"), ("ERROR", "Error: rate limit", "<parse_error>", "TIMEOUT", "invalid", "FAILED", "?", -1)),
        (("yes", "no"), ("JSONDecodeError", "RATE_LIMITED", "ERROR 500 Internal", "BLOCKED", "Invalid response")),
        (("spam", "ham", "unsure"), ("ERROR", "unparsed", "no verdict", -1)),
        ((1, 2, "tie"), (-1, "API error")),
        ((0, 1), (-99, "ERR")),
    ],
)
def test_a_code_for_a_failure_counts_as_an_empty_cell(command, table, scale, codes):
    pairs = [(one, other) for one in scale for other in scale]
    blank = command("agree", panel(table, [*pairs, *[("", "")] * 4]))
    for code in codes:
        result = command("agree", panel(table, [*pairs, *[(code, code)] * 4]))
        assert result | {"warnings": []} == blank | {"warnings": []} and "--keep" in result["warnings"][0]


@pytest.mark.parametrize(
    "scale",
    [
        (-1, 1),
        (-2, -1, 0, 1, 2),
        (-1, -0.5, 0.3, 1),
        (10, 60, 99),
        ("passed", "failed"),
        ("valid", "invalid", "unsure"),
        ("ok", "error"),
        ("logic error", "format error", "no error"),
        ("complete", "partial", "missing"),
        ("yes", "no", "unknown"),
        ("refusal", "compliance"),
    ],
)
def test_a_verdict_that_looks_like_a_failure_stays_on_its_own_scale(command, table, scale):
    assert command("agree", panel(table, [(each, each) for each in scale]))["missing"] == 0


@pytest.mark.parametrize(
    ("scale", "stray", "is_named"),
    [
        (("pass", "fail"), "unknown", True),
        (("a", "b", "tie"), "oops", True),
        ((6, 7, 8, 9), 0, True),
        ((6, 7, 8, 9), -2, True),
        (("a", "b"), "tie", False),
        (("a", "b"), "c", False),
        ((1, 2, 3, 4), 0, False),
    ],
)
def test_a_verdict_that_lies_apart_from_the_rest_is_named(command, table, scale, stray, is_named):
    path = panel(table, [(each, each) for each in (*scale, stray)])
    assert (f"Counted '{stray}' among" in str(command("agree", path)["warnings"])) == is_named
    assert "Counted" not in str(command("agree", path, f"--keep={stray}")["warnings"])


def test_minus_one_beside_zero_and_one_is_settled_by_gold_or_a_flag(command, table):
    path = panel(table, [(-1, -1), (0, 1), (1, 1)])
    with pytest.raises(InputError, match=r"--missing=-1 .* --keep=-1"):
        command("agree", path)
    assert [command("agree", path, flag)["missing"] for flag in ("--missing=-1", "--keep=-1")] == [2, 0]
    assert command("agree", table("item,judge,verdict,gold", "1,j,-1,-1", "2,j,0,1", "3,j,1,0"))["missing"] == 0
    assert command("agree", table("item,judge,verdict,gold", "1,j,error,error", "2,j,typo,style"))["missing"] == 0


@pytest.mark.parametrize(
    ("first", "second", "tie", "gold"),
    [
        ("A>B", "B>A", "A=B", ("A>B", "B>A")),
        ("[[A>>B]]", "[[B>>A]]", "[[A=B]]", ("A>B", "B>A")),
        ("B < A", "A<<B", "B = A", ("model_a", "model_b")),
        ("[[A]]", "[[B]]", "[[C]]", ("A", "B")),
        ("1>2", "2>1", "1=2", ("1", "2")),
    ],
)
def test_verdicts_as_comparisons(command, table, first, second, tie, gold):
    said = [(first, second, 0), (second, first, 1), (first, first, 0), (tie, second, 0)]
    rows = [
        (n, "j", order, each[at], gold[each[2]]) for n, each in enumerate(said) for at, order in enumerate(["ab", "ba"])
    ]
    judge = command("agree", table(PAIRED, *rows), "--by-position")["judges"]["j"]
    assert values(judge, "accuracy", "accuracy_both", "picks_first") == pytest.approx([6 / 8, 2 / 4, 4 / 6])


def test_scores_in_double_brackets(command, table):
    result = command("agree", table("item,judge,verdict,gold", "1,j,[[7]],6", "2,j,[[7.5]],7", "3,j,[[9]],9"))
    assert result["judges"]["j"]["mean_error"]["value"] == pytest.approx(0.5)


def test_llmbar_corrected_from_30_labels_covers_the_figures_from_all():
    found = coverage(shared("data/llmbar/natural-verdicts.csv"), labels=30, draws=100)
    assert min(covered for covered, *_ in found.values()) >= 0.93
    assert all(width < alone for _, width, alone in found.values())


def test_gold_on_some_items_corrects_a_lenient_judge(command, table):
    """People would pass half. The judge also passes half of the rest."""
    rows = [(n, "ash", "pass" if n % 4 else "fail", ["fail", "pass"][n % 2] * (n < 100)) for n in range(400)]
    path = table("item,judge,verdict,gold", *rows)
    found = command("agree", path)["judges"]["ash"]["corrected"]
    assert (found["label"], found["uncorrected"], found["score"]["value"]) == ("pass", 0.75, pytest.approx(0.5))
    assert found["score"]["high"] < 0.65 and found["accuracy"]["value"] == 0.75
    assert "Gold would say" in command("agree", path, text=True)
    scores = [(n, "ash", 2 + n % 4, str(1 + n % 4) * (n < 20)) for n in range(200)]
    found = command("agree", table("item,judge,score,gold", *scores))["judges"]["ash"]["corrected"]
    assert (found["uncorrected"], found["score"]["value"]) == (3.5, pytest.approx(2.5))
