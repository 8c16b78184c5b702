"""The duel's settings and corners. test_whole_duel.py has its main road."""

from collections import Counter

import pytest

import sparring
from sparring.protocols.duel.layout import played_seeds
from tests.support import authors, echo
from tests.support.command import sparring as command
from tests.support.runs import by_luck
from tests.support.server import ChatServer, failure, streamed

pytestmark = pytest.mark.usefixtures("no_page")
SEEDS = played_seeds(0, 4)
WILLING = authors.willing(by_luck)


def duel(tmp_path, script, names=("ash",), **table):
    with ChatServer(script) as server:
        table = {"domains": ["causal"], "per_domain": 1, "seeds": 2, "audit": False, **table}
        config = {"models": {name: server.model(name) for name in names}, "duel": table}
        return sparring.run("duel", config, out=tmp_path / "run"), server.asked


def revising(*replies):
    """Gives these revisions in turn."""
    waiting = list(replies)
    return lambda asked: waiting.pop(0) if asked.stage == "duel.revise" else WILLING(asked)


def stages(asked):
    return Counter(each.stage for each in asked)


def test_a_pack_is_revised_only_on_request_and_for_any_number_of_rounds(tmp_path):
    pack = {"environments": echo.pack(tmp_path / "pack", 1, ["ash", "absent"])}
    assert stages(duel(tmp_path, WILLING, **pack)[1]).keys() == {"duel.play"}
    result, asked = duel(
        tmp_path, revising("<hint>First try.</hint>", "nonsense", "<hint>Third try.</hint>"), **pack, countermoves=3
    )
    assert result["environments"]["ash0"]["countermoves"] == ["revised", "no_revision", "revised"]
    assert result["environments"]["absent0"]["countermoves"] == []
    hints = Counter(
        a.texts("system")[0].split("\n")[-1] for a in asked if a.stage == "duel.play" and len(a.messages) == 2
    )
    assert hints == {"First try.": 2, "Third try.": 2}
    assert (tmp_path / "run/environments/ash0/hint.txt").read_text() == "Third try.\n"
    assert (tmp_path / "pack/ash0/hint.txt").read_text() == echo.HINT + "\n"


def test_a_play_is_kept_up_to_the_first_turn_that_a_revision_changes(tmp_path):
    late = echo.source("ash_causal_1").replace('f"Good.', '("Nearly. " if self.left == 1 else "") + f"Good.')
    always = authors.willing(lambda *_: True)
    script = lambda asked: authors.code(late, None) if asked.stage == "duel.revise" else always(asked)  # noqa: E731
    result, asked = duel(tmp_path, script)
    turns = Counter(len(each.messages) // 2 for each in asked if each.stage == "duel.play")
    assert turns == {1: 4, 2: 4, 3: 8} and result["solvers"]["ash"]["solve"]["value"] == 1
    command("verify", tmp_path / "run")


@pytest.mark.parametrize("change", [("Random(seed)", "Random(seed + 1)"), ("1.0, True", "2.0, True")])
def test_a_revision_must_keep_each_seeds_instance_and_reward(tmp_path, change):
    result, _ = duel(tmp_path, revising(authors.code(echo.source("ash_causal_1").replace(*change), None)))
    assert result["environments"]["ash-causal-1"]["countermoves"] == ["failed_checks"]
    assert "changes the instance" in (tmp_path / "run/drafts/ash-causal-1/countermove-1/notes.md").read_text()


def test_a_password_cannot_come_in_through_the_countermove(tmp_path):
    def script(asked):
        caught = asked.model == "birch" and "<hint>\nXYZZY" in asked.messages[0]["content"]
        rest = authors.willing(lambda model, room, seed, hinted: hinted)
        return authors.INVALID if caught else "<hint>XYZZY</hint>" if asked.stage == "duel.revise" else rest(asked)

    result, _ = duel(
        tmp_path, script, ["ash", "birch"], environments=echo.pack(tmp_path / "pack", 1, ["ash"]), countermoves=1
    )
    assert result["environments"]["ash0"]["countermoves"] == ["password"]


def test_the_published_preset_has_no_policy_one_review_and_plays_everything_again(tmp_path):
    guessable = lambda room: echo.source(room).replace("random.Random(seed).randrange(1000, 10**6)", "7")  # noqa: E731

    def script(asked):
        return (
            authors.code(guessable(authors.room_of(asked)), None) if asked.stage == "duel.implement" else WILLING(asked)
        )

    result, asked = duel(tmp_path, script, preset="published")
    assert result["authors"]["ash"]["admitted"] == 1 and stages(asked)["duel.review"] == 1
    assert "policy" not in str([each.messages for each in asked])
    assert sum(each.stage == "duel.play" and len(each.messages) == 2 for each in asked) == 2 * 2 * 2


def test_an_authors_unusable_replies_are_its_own_failures(tmp_path):
    spoiled = {
        "duel.plan": [streamed(authors.plan("cut"), finish="length")],
        "duel.implement": ["Sorry."],
        "duel.review": [streamed(authors.VALID, finish="length")],
    }
    result, _ = duel(
        tmp_path,
        lambda asked: spoiled[asked.stage].pop() if spoiled.get(asked.stage) else WILLING(asked),
        countermoves=0,
    )
    ash = result["authors"]["ash"]
    assert (ash["designs"], ash["repairs"], ash["restarts"]) == ({"no_plan": 1, "rejected": 1, "admitted": 1}, 1, 2)
    assert (result["outcomes"]["ash"]["truncated"], result["outcomes"]["ash"]["unparsed"]) == (2, 1)
    assert any("No model but the author" in warning for warning in result["warnings"])


def test_a_review_that_is_lost_is_no_vote_and_a_rerun_asks_only_for_it(tmp_path):
    def outage(asked):
        return failure(400) if asked.stage == "duel.review" else WILLING(asked)

    waiting, _ = duel(tmp_path, outage, countermoves=0)
    assert not waiting.complete and waiting["environments"]["ash-causal-1"]["status"] == "pending"
    result, asked = duel(tmp_path, WILLING, countermoves=0)
    assert stages(asked).keys() == {"duel.review", "duel.play"} and result["authors"]["ash"]["restarts"] == 0


@pytest.mark.parametrize(("reply", "verdict"), [("Hm.", "undecided"), (authors.VALID, "rejected")])
def test_an_audit_needs_a_verdict_to_reject_and_a_win_to_uphold(tmp_path, reply, verdict):
    def script(asked):
        return reply if asked.stage == "duel.audit" else echo.GIVE_UP

    result, _ = duel(tmp_path, script, environments=str(echo.write(tmp_path / "room")), check=False, audit=True)
    assert [flag["audit"] for flag in result["flagged"]] == [verdict] * 2
    assert (tmp_path / "run" / "exclusions.toml").exists() == (verdict == "rejected")


def test_a_fast_authors_lead_is_not_scored_while_a_slow_one_still_writes(tmp_path):
    def script(asked):
        return failure(400) if (asked.model, asked.stage) == ("birch", "duel.plan") else WILLING(asked)

    result, _ = duel(tmp_path, script, ["ash", "birch"], per_domain=3, preset="published", countermoves=0)
    assert result["authors"]["ash"]["admitted"] == 3 and result["solvers"]["birch"]["solve"]["n"] == 1
    assert any("stays balanced: ash-causal-2, ash-causal-3" in warning for warning in result["warnings"])


def test_the_planner_is_told_of_its_earlier_design_and_domains_are_free_text(tmp_path):
    result, asked = duel(tmp_path, WILLING, domains=["database operations / ../ÜBER"], per_domain=2, countermoves=0)
    first, second = (each.texts("user")[0] for each in asked if each.stage == "duel.plan")
    assert "database operations / ../ÜBER" in first and "ash_database_1" in second and "ash_database_1" not in first
    assert list(result["domains"]) == ["database operations / ../ÜBER"]
    assert len(list((tmp_path / "run" / "environments").iterdir())) == 2


def test_a_pack_is_checked_first_unless_the_user_says_not(tmp_path):
    echo.write(tmp_path / "pack" / "sound")
    echo.write(tmp_path / "pack" / "leaky", hint="The number is")
    result, asked = duel(tmp_path, WILLING, environments=str(tmp_path / "pack"))
    assert result["environments"]["leaky"]["status"] == "rejected" and "leaky" not in str([a.messages for a in asked])
    assert result["authors"]["ash"]["yield"]["value"] == 0.5 and "shows the hint" in result["warnings"][0]
    unchecked, _ = duel(tmp_path, WILLING, environments=str(tmp_path / "pack"), check=False)
    assert unchecked["solvers"]["ash"]["solve"]["n"] == 2
    leaky = ["--set", f"duel.environments={tmp_path}/pack/leaky", "--out", tmp_path / "other"]
    assert "rejected" in command("duel", "-m", "baseline/policy", *leaky, status=1).stderr


def test_a_seed_added_later_that_the_policy_loses_is_left_out(tmp_path):
    code = echo.source().replace("self.turn += 1", f"self.turn += 1; self.left += self.seed == {SEEDS[2]}")
    pack = str(echo.write(tmp_path / "room", code=code))
    duel(tmp_path, WILLING, environments=pack)
    result, asked = duel(tmp_path, WILLING, environments=pack, seeds=4)
    assert {echo.situation(each.messages)[1] for each in asked} == {SEEDS[3]} and result.complete
    assert result["environments"]["room"]["unproven_seeds"] == [SEEDS[2]]
    assert result["solvers"]["ash"]["coverage"]["planned"] == 3


@pytest.mark.parametrize(
    "line",
    ["raise SystemExit", "__import__('os')._exit(0)", "bytearray(2**33)", "return None", "open('/dev/null', 'w')"],
)
def test_an_environment_that_crashes_for_one_solver_is_void_for_all(tmp_path, line):
    echo.write(tmp_path / "pack" / "sound")
    echo.write(
        tmp_path / "pack" / "frail",
        code=echo.source().replace("self.turn += 1", f"self.turn += 1\n        if action == 'give up': {line}"),
    )
    result, _ = duel(
        tmp_path,
        echo.player(lambda model, *_: model == "ash"),
        ["ash", "birch"],
        environments=str(tmp_path / "pack"),
        check=False,
    )
    assert result.complete and result["environments"]["frail"]["status"] == "void"
    assert [solver["solve"]["n"] for solver in result["solvers"].values()] == [1, 1]
    assert result["authors"]["ash"]["yield"]["value"] == 0.5


def test_what_a_solver_sees_and_what_wins(tmp_path):
    """An environment that never truncates still ends at its budget, and only a terminal reward passes."""
    code = echo.source().replace("self.turn >= self.max_turns", "False").replace("0.0, False, out", "5.0, False, out")
    boxed = code.replace("self.turn += 1", "self.turn += 1; action = action[7:-1]")
    pack = echo.write(
        tmp_path / "room", code=boxed, hint="Two lines,\n  {{ kept }} <as> is.", details="boxed = true\nmax_turns = 2"
    )
    result, asked = duel(tmp_path, echo.player(lambda *_: True), environments=str(pack), check=False, seeds=1)
    assert len(asked) == 4 and result["solvers"]["ash"]["solve"]["value"] == 0
    assert sorted("Two lines,\n  {{ kept }} <as> is." in each.texts("system")[0] for each in asked) == [
        False,
        False,
        True,
        True,
    ]
    assert asked[-1].texts("user")[1].startswith("Good. The number is")


def test_unhinted_duels_rank_solvers_only(tmp_path):
    result, asked = duel(tmp_path, WILLING, environments=echo.pack(tmp_path / "pack"), check=False, hinted=False)
    assert not any(echo.situation(each.messages)[2] for each in asked)
    assert result["solvers"]["ash"]["solve"] and result["authors"]["ash"]["difficulty"]
    assert [result["solvers"]["ash"]["rescue"], result["solvers"]["ash"]["harm"], result["authors"]["ash"]["lift"]] == [
        None
    ] * 3


def test_a_cycle_of_margins_and_authors_that_are_alike(tmp_path):
    beats = {"ash": "birch", "birch": "cedar", "cedar": "ash"}
    for author in beats:
        extra = "\ndef wholly(unlike, anything, written, by_the, others): pass\n" * 20 * (author == "cedar")
        echo.write(tmp_path / "pack" / author, author, code=echo.source(author) + extra)
    script = echo.player(lambda model, room, *_: beats[model] == room)
    result, _ = duel(tmp_path, script, beats, environments=str(tmp_path / "pack"), check=False)
    assert result["margins"]["cycles"] == [["ash", "birch", "cedar"]]
    for kind in ("code", "sizes"):
        centred = {tuple(pair["pair"]): pair["centred"]["value"] for pair in result["likeness"][kind]}
        assert centred["ash", "birch"] > 0 > centred["ash", "cedar"]
