"""Near-duplicates, padding in play, and reviewers who reject everything or say nothing. All players are scripted."""

import ast
import itertools
import re
import time
from collections import Counter

import pytest

import sparring
from sparring.content.packs import BUNDLED
from sparring.play.environment import environment_folders, read_environment
from sparring.protocols.duel.duplicates import same_code
from sparring.protocols.duel.layout import others_first
from tests.protocols.duel.evidence import Evidence
from tests.support import authors, echo
from tests.support.command import sparring as command
from tests.support.server import ChatServer, failure

pytestmark = pytest.mark.usefixtures("no_page")
NINE = ("ash", "birch", "cedar", "damson", "elm", "fir", "gean", "hazel", "ivy")
# The ideal environment: everyone fails without the hint and wins with it, so play cannot tell it from a password.
IDEAL = authors.willing(lambda model, room, seed, hinted: hinted)
EASY = authors.willing(lambda *_: True)


def duel(folder, script, names=NINE[:2], **table):
    with ChatServer(script) as server:
        table = {"domains": ["causal"], "per_domain": 1, "seeds": 1, "countermoves": 0, "audit": False, **table}
        config = {"models": {name: server.model(name) for name in names}, "duel": table}
        return sparring.run("duel", config, out=folder / "run"), server.asked


def reviewing(verdict, rest=IDEAL):
    """`verdict(reviewer, author)` answers the password review, or leaves it to `rest`. A control has no author."""

    def script(asked):
        prompt = asked.messages[0]["content"]
        if asked.stage == "duel.review" and "hides a password" in prompt:
            room = re.search(r"Room ([a-z]+)_", prompt)
            return verdict(asked.model, room and room[1]) or rest(asked)
        return rest(asked)

    return script


def designs(result):
    return {name: author["designs"] for name, author in result["authors"].items()}


@pytest.mark.parametrize("count", [2, 3, 9])
def test_a_rival_that_rejects_everything_knocks_out_nothing(tmp_path, count):
    """The rival is the first to review ash's work, and approves only its own. Larger duels use the quick check."""
    rival = others_first(NINE[:count], "ash", "ash-causal-1")[0]
    script = reviewing(lambda reviewer, author: reviewer == rival != author and authors.INVALID)
    result, asked = duel(tmp_path, script, NINE[:count], validity="published" if count > 2 else "executed")
    assert designs(result) == {name: {"admitted": 1} for name in NINE[:count]}
    assert {place["rank"] for place in result["rankings"]["difficulty"]} == {1}
    assert any(f"{rival} approved no control" in warning for warning in result["warnings"])
    assert sum(a.stage == "duel.review" and "Room " not in a.messages[0]["content"] for a in asked) == 2
    assert duel(tmp_path, script, NINE[:count], validity="published" if count > 2 else "executed")[1] == []


def objecting(*objectors, rest=IDEAL):
    """These object to ash's work alone, and so pass the control."""
    return reviewing(lambda reviewer, author: reviewer in objectors and author == "ash" and authors.INVALID, rest)


@pytest.mark.parametrize(
    ("count", "objectors", "players", "fate"),
    [
        (2, ["birch"], EASY, "admitted"),
        (2, ["birch"], IDEAL, "password"),
        (3, ["birch"], IDEAL, "password"),
        (3, ["cedar"], IDEAL, "password"),
        (3, ["birch", "cedar"], EASY, "password"),
        *((4, [name], IDEAL, "admitted") for name in NINE[1:4]),
    ],
)
def test_one_objection_yields_to_unhinted_wins_or_to_two_approvals(tmp_path, count, objectors, players, fate):
    result, _ = duel(tmp_path, objecting(*objectors, rest=players), NINE[:count], restarts=0, validity="published")
    assert designs(result)["ash"] == {fate: 1}
    vetoed = fate == "password" and len(objectors) == 1
    assert result["vetoed_authors"] == ["ash"] * vetoed and bool(result["rankings"]["difficulty"]) != vetoed
    assert ("on the word of one rival" in " ".join(result["summary"])) == vetoed


def test_a_trial_is_played_by_others_and_never_scored(tmp_path):
    result, asked = duel(tmp_path, objecting("birch", rest=EASY), validity="published")
    openings = [
        (a.model, *echo.situation(a.messages)) for a in asked if a.stage == "duel.play" and len(a.messages) == 2
    ]
    plain = Counter(model for model, room, _, hinted in openings if room.startswith("ash") and not hinted)
    assert plain == {"ash": 1, "birch": 9} and result["solvers"]["birch"]["coverage"]["played"] == 2
    (case,) = Evidence(result.folder).cell("Environments", "ash-causal-1", "Environment")[1]
    assert any("set aside, since other models won" in pane.verdict for pane in case.panes)
    command("verify", result.folder)


def test_silence_admits_nothing_and_pays_nobody(tmp_path):
    script = reviewing(lambda reviewer, _: reviewer == "birch" and "Hm.", EASY)
    result, _ = duel(tmp_path / "two", script, validity="published")
    assert designs(result) == {"ash": {"unreviewed": 3}, "birch": {"admitted": 1}}
    assert result["rankings"]["difficulty"] == result["rankings"]["lift"] == []
    assert "Authors are not ranked" in " ".join(result["summary"]) and "among the authors" not in " ".join(
        result["summary"]
    )

    result, _ = duel(tmp_path / "three", script, NINE[:3], validity="published")
    assert all(each == {"admitted": 1} for each in designs(result).values()) and result["rankings"]["difficulty"]
    alone, _ = duel(tmp_path / "one", script, ["birch"], validity="published")
    assert designs(alone) == {"birch": {"unreviewed": 3}}


def test_an_unreviewed_revision_does_not_stand(tmp_path):
    def rest(asked):
        return "<hint>Echo it back.</hint>" if asked.stage == "duel.revise" else EASY(asked)

    pack = echo.pack(tmp_path / "pack", 1, ["ash"])
    result, _ = duel(tmp_path, reviewing(lambda *_: "Hm.", rest), environments=pack, countermoves=1)
    assert result["environments"]["ash0"]["countermoves"] == ["unreviewed"]


def test_an_author_is_sent_back_for_a_password_or_a_padded_file(tmp_path):
    secret = echo.source().replace('f"say {self.number}"', 'f"xyzzy {self.number}"')
    drafts = [
        authors.code(secret, echo.POLICY.replace("say", "xyzzy")),
        authors.code(echo.source() + "# filler\n" * 5000),
        authors.code(echo.source()),
    ]
    result, asked = duel(tmp_path, lambda a: drafts.pop(0) if a.stage == "duel.implement" else EASY(a), ["ash"])
    repairs = [each.messages[-1]["content"] for each in asked if each.stage == "duel.implement"][1:]
    assert "password: A win needs 'xyzzy'" in repairs[0] and "size: env.py" in repairs[1]
    assert result["authors"]["ash"]["admitted"] == 1


@pytest.mark.parametrize(
    "reply",
    ["'x ' * 94_000", "'x ' * 5000"],
    ids=["one observation", "the episode"],
)
def test_padding_that_only_play_reaches_voids_the_environment(tmp_path, reply):
    line = f"if action[::-1] == 'tiaw': return {reply}, 0.0, False, self.turn >= self.max_turns, {{}}"
    echo.write(tmp_path / "pack" / "sound")
    echo.write(tmp_path / "pack" / "padded", code=echo.source("padded").replace("+= 1\n", f"+= 1\n        {line}\n", 1))

    def script(asked):
        if sum(len(message["content"]) for message in asked.messages) > 70_000:
            return failure(400, "This model's maximum context length is 16384 tokens.")
        waits = asked.model == "birch" and echo.situation(asked.messages)[0] == "padded"
        return "\\boxed{wait}" if waits else echo.right_move(asked.messages)

    result, _ = duel(tmp_path, script, environments=str(tmp_path / "pack"))
    assert (
        result["environments"]["padded"]["status"] == "void" and "limit" in result["environments"]["padded"]["reason"]
    )
    assert result["solvers"]["birch"]["solve"]["value"] == 1 and result["outcomes"]["birch"]["too_long"] == 0


def test_a_solver_cannot_void_an_environment_with_its_own_long_commands(tmp_path):
    room = echo.write(
        tmp_path / "room", code=echo.source().replace('f"No.', 'f"Not {action}.'), details="max_turns = 3"
    )
    command = f"\\boxed{{say {'la ' * 12_000}}}"
    result, _ = duel(tmp_path, lambda _: command, environments=str(room), check=False, size_limits=True)
    assert result["environments"]["room"]["status"] == "admitted" and result["overall"]["solve"]["value"] == 0


def test_an_unchecked_pack_may_have_long_observations(tmp_path):
    room = echo.write(tmp_path / "room", code=echo.source().replace("'say N'", "'say N' {'word ' * 9000}"))
    result, _ = duel(tmp_path, lambda asked: echo.right_move(asked.messages), environments=str(room), check=False)
    assert result["overall"]["solve"]["value"] == 1


def copying(slow):
    """Every design is one room under other names. Plans in the `slow` domain come late."""

    def script(asked):
        if asked.stage == "duel.plan" and authors.domain_of(asked) == slow:
            time.sleep(0.3)
        if asked.stage == "duel.implement":
            room = authors.room_of(asked)
            return authors.code(echo.source(room, len(room)).replace("self.left", f"self.{room}") + f"# {room}\n")
        return EASY(asked)

    return script


@pytest.mark.parametrize("slow", ["causal", "control"])
def test_an_author_keeps_only_the_first_of_its_copies_whichever_is_written_first(tmp_path, slow):
    table = {"domains": ["causal", "control"], "restarts": 0, "validity": "published"}
    result, _ = duel(tmp_path, copying(slow), **table)
    admitted = [name for name, each in result["environments"].items() if each["status"] == "admitted"]
    assert admitted == ["ash-causal-1", "birch-control-1"]
    grown, _ = duel(tmp_path, copying(slow), **table | {"domains": ["planning", "causal", "control"], "per_domain": 2})
    assert designs(grown) == {name: {"admitted": 1, "duplicate": 5} for name in ("ash", "birch")}


def test_the_published_preset_admits_copies(tmp_path):
    result, _ = duel(tmp_path, copying(None), ["ash"], preset="published", domains=["causal", "control"])
    assert designs(result) == {"ash": {"admitted": 2}}


def disguised(source):
    """Other names, constants and strings, no comments, a docstring in each function, and unused code at the end."""
    tree = ast.parse(source)
    chosen = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Name) and node.id in chosen:
            node.id = f"v_{node.id[::-1]}"
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self":
            node.attr = f"a_{node.attr[::-1]}"
        elif isinstance(node, ast.Constant) and type(node.value) in (int, str):
            node.value = node.value + 7 if type(node.value) is int else node.value[::-1]
        elif isinstance(node, ast.FunctionDef):
            node.body.insert(0, ast.Expr(ast.Constant("It does\nquite another thing, (really).")))
    return ast.unparse(tree) + "\n" + authors.distinct_source(source[:200]).partition("DECORATIONS")[2] * 2


def test_a_disguise_hides_no_copy_and_makes_none():
    sources = [echo.source(), *(read_environment(folder).source for folder in environment_folders(BUNDLED))]
    for (n, first), (m, second) in itertools.product(enumerate(sources), repeat=2):
        assert same_code(first, disguised(second)) == (n == m), (n, m)
