import math

import pytest

from sparring.errors import InputError
from tests.support.command import sparring
from tests.support.shared import shared

HEADER = "model_a,model_b,winner"


def records(result):
    return {name: (s["wins"], s["ties"], s["losses"]) for name, s in result["standings"].items()}


@pytest.mark.parametrize(("flags", "within"), [(["--no-prior"], 0.05), ([], 2.5)])
def test_llmfao(command, flags, within):
    result = command("rate", shared("data/llmfao/crowd-comparisons.csv"), *flags)
    published = {"GPT 4": 172.1, "Platypus-2 Instruct (70B)": 112.4, "command": 110.2, "Dolly v2 (3B)": -154.3}
    names = list(result["ratings"])
    assert [*names[:3], names[-1]] == list(published)
    assert {name: result["ratings"][name]["value"] for name in published} == pytest.approx(published, abs=within)
    assert (len(names), result["matches"], result["clustered_by"]) == (59, 8931, "prompt")


@pytest.mark.parametrize(
    ("winners", "flags"),
    [
        (["model_a", "model_b", "model_a", "tie (bothbad)"], []),
        (["LEFT", " Right", "Model A", "Draw"], []),
        (["NA", "na", "1.50", "tie"], []),
        (["a", "NA", "first", "both bad"], []),
        (["1", "0", "1.0", "0.5"], ["--winners", "scores"]),
    ],
)
def test_ways_to_name_the_winner(command, table, winners, flags):
    rows = zip(["NA", "1.50", "1.50", "NA"], ["1.50", "NA", "NA", "1.50"], winners, strict=True)
    result = command("rate", table(HEADER, *rows), *flags)
    assert records(result) == {"NA": (2, 1, 1), "1.50": (1, 1, 2)}
    assert result["standings"]["NA"]["lead"]["value"] == pytest.approx(400 * math.log10(3 / 2))


def test_a_winner_that_is_a_side_and_a_name(command, table):
    rows = [HEADER, "A,B,A", "B,A,A"]
    with pytest.raises(InputError, match=r"row 3: winner 'A' is both .* --winners"):
        command("rate", table(*rows))
    assert records(command("rate", table(*rows), "--winners", "sides"))["A"] == (1, 0, 1)
    assert records(command("rate", table(*rows), "--winners", "names"))["A"] == (2, 0, 0)
    assert records(command("rate", table(*rows, "B,C,C")))["A"] == (2, 0, 0)
    assert records(command("rate", table(*rows, "B,C,A")))["A"] == (1, 0, 1)


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        (["x,y,x", "x,y,z"], [], "row 3: winner 'z' is no outcome of this match. Write .*'x', 'y' or tie"),
        (["x,y,1"], [], "row 2: .*--winners scores"),
        (["x,y,2"], ["--winners", "scores"], "row 2: winner '2' is not the first model's score"),
        (["x,y,x", "X,y,y"], [], "row 3: model_a 'X' differs only by case"),
        (["x,tie,tie", "x,y,x"], [], "row 2: winner 'tie' is both"),
        (["x,,x", "x,y,x"], [], "row 2: 'model_b' is empty"),
        (["x,y,", "x,x,x"], [], "no row has two different models and a winner"),
        (["x,y,x"], ["--no-prior"], "'x' never lost"),
        (["x,y,x"], ["--item", "task"], "no column 'task'"),
        ([f"m{n},y,y" for n in range(1000)], [], "1,001 models"),
    ],
)
def test_bad_tables(command, table, rows, flags, message):
    with pytest.raises(InputError, match=message):
        command("rate", table(HEADER, *rows), *flags)


def test_groups_and_rows_left_out_are_reported(command, table):
    path = table("p,q,won", "x,y,p", "x,y,q", "u,v,u", "u,v,u", "x,u,", "w,w,tie")
    flags = ["--model-a", "p", "--model-b", "q", "--winner", "won", "--sequential"]
    result = command("rate", path, *flags)
    assert result["groups"] == [["u", "v"], ["x", "y"]] and result["left_out"] == 2
    assert result["standings"]["v"]["lead"] is None and result["sequential_elo"]["x"] == pytest.approx(
        1498.53, abs=0.01
    )
    for warning, part in zip(result["warnings"], ["row 6", "row 7", "never met", "'w'", "'u' never lost"], strict=True):
        assert part in warning
    assert "Ratings within group 2" in command("rate", path, *flags, text=True)


def test_items_are_clusters_unless_the_user_says_not(command, table):
    path = table(
        f"Question ID,{HEADER}", *[f"{n},x,y,{'x' if n < 6 else 'y'}" for n in range(10)] * 30, ",x,y,tie", ",x,y,tie"
    )
    clustered, independent = (command("rate", path, *flags)["ratings"]["x"] for flags in ([], ["--independent"]))
    assert (clustered["n"], independent["n"]) == (12, 302) and clustered["low"] < 0 < independent["low"]


def test_models_named_by_letters_win_by_name_where_every_row_fits(command, table):
    result = command("rate", table(HEADER, "a,b,a", "b,c,b", "a,c,a"))
    assert records(result) == {"a": (2, 0, 0), "b": (1, 0, 1), "c": (0, 0, 2)}
    assert "row 3: the winner could be a side" in result["warnings"][0]
    with pytest.raises(InputError, match="row 2: winner 'right' is both"):
        command("rate", table(HEADER, "right,c,right"))


def test_matches_with_no_item_in_a_file_from_r_are_no_cluster(command, table):
    path = table('"","item","model_a","model_b","winner"', *(f'"{n}",NA,"x","y","tie"' for n in range(3)))
    assert command("rate", path)["ratings"]["x"]["n"] == 3


def test_bad_input_has_status_2(table):
    done = sparring("rate", table("a,b", "1,2"), "--json", status=2)
    assert "no column 'model_a'" in done.stderr and not done.stdout


@pytest.mark.parametrize(
    ("headers", "marks", "flags"),
    [
        ("winner_model_a,winner_model_b,winner_tie", ["1,0,0", "0,0,1", "0,1,0"], []),
        ("winner_model_a,winner_model_b,winner_tie", ["1,0,0", "0,0,1", "0,1,0"], ["--winner", "winner_model_b"]),
        ("winner_a,winner_b,winner_tie", ["1,,", ",,1", ",1.0,"], ["--winner", "winner_a", "--winners", "scores"]),
        ("tie,B wins,A wins", ["False,False,True", "True,False,False", "False,True,False"], []),
        ("winner_left,winner_right,winner_tie,winner_tie (bothbad)", ["1,0,0,0", "0,0,0,1", "0,1,0,0"], []),
        ("model_a_won,model_b_won", ["1,0", "0,0", "0,1"], []),
    ],
)
def test_one_hot_winners(command, table, headers, marks, flags):
    rows = (f"x,y,{mark}" for mark, times in zip(marks, (10, 45, 5), strict=True) for _ in range(times))
    result = command("rate", table(f"model_a,model_b,{headers}", *rows), "--no-prior", *flags)
    assert records(result)["x"] == (10, 45, 5)
    assert result["ratings"]["x"]["value"] == pytest.approx(200 * math.log10(32.5 / 27.5), abs=1e-4)


def test_one_hot_rows_with_no_mark_or_two(command, table):
    rows = ["model_a,model_b,winner_model_a,winner_model_b,winner_tie", "x,y,1,0,0", "x,y,0,0,0", "x,y,,,"]
    assert command("rate", table(*rows))["left_out"] == 2
    with pytest.raises(InputError, match=r"row 5: one of .* must be 1"):
        command("rate", table(*rows, "x,y,1,1,0"))


@pytest.mark.parametrize(
    "winners",
    [
        ["A>B", "A>>B", "A=B", "B>A"],
        ["[[A>>B]]", "[[B<A]]", "[[A=B]]", "[[B>>A]]"],
        ["[[A]]", "[[A]]", "[[C]]", "[[B]]"],
        ["x", "model_a > model_b", "a ~ b", "lr=3"],
    ],
)
def test_winners_as_comparisons_and_failures(command, table, winners):
    result = command("rate", table(HEADER, *(f"x,lr=3,{winner}" for winner in [*winners, "ERROR", "-1", "timeout"])))
    assert (records(result)["x"], result["left_out"]) == ((2, 1, 1), 3)


def test_a_comparison_must_be_of_its_own_match(command, table):
    assert records(command("rate", table(HEADER, "x,y,y > x", "y,x,x<y", "x,y,y = x")))["y"] == (2, 1, 0)
    for winner in ("x > z", "x = z", "p = q"):
        with pytest.raises(InputError, match=f"row 2: winner '{winner}' is no outcome"):
            command("rate", table(HEADER, f"x,y,{winner}", "x,z,x"))
