import pytest

import sparring
from sparring.content.packs import BUNDLED
from sparring.play.environment import environment_folders, read_environment
from sparring.protocols.duel.duplicates import same_code
from tests.protocols.duel.evidence import Evidence
from tests.support import authors, echo
from tests.support.command import sparring as command
from tests.support.command import sparring_json
from tests.support.server import ChatServer, failure

REAL = {folder.name: read_environment(folder) for folder in environment_folders(BUNDLED)}
RENAMED = echo.source("copy").replace("number", "figure").replace("Echo", "Parrot").replace("self.left", "self.togo")


def without_levels(source):
    return source.replace(", level: int = 1", "").replace("= max_turns, level", "= max_turns, 1")


def scripted(*rooms):
    """Proposes these rooms in turn. `copy` is `first` under other names."""
    waiting = list(rooms)

    def script(asked):
        if asked.stage == "duel.plan":
            room = waiting.pop(0)
            return authors.plan(
                room, REAL[room].hint if room in REAL else "Parrot it." if room == "copy" else echo.HINT
            )
        if asked.stage == "duel.implement":
            room = authors.room_of(asked)
            if room in REAL:
                return authors.code(without_levels(REAL[room].source), REAL[room].policy)
            return (
                authors.code(RENAMED, echo.POLICY.replace("number", "figure"))
                if room == "copy"
                else authors.code(echo.source(room))
            )
        return authors.VALID

    return script


def test_a_pack_on_the_users_brief_rejects_near_duplicates_and_can_grow(tmp_path):
    (tmp_path / "databases.md").write_text("Environments about {{ failing }} databases.")
    with ChatServer(scripted("first", "first", "copy", "slow_fuse", "stamp_press")) as server:
        arguments = ["author", "-m", "chat/ash", "--base-url", server.url, "--brief", "databases.md", "--out", "pack"]
        result = sparring_json(*arguments, "--count", 2, cwd=tmp_path)
        assert result["authors"]["chat/ash"]["designs"] == {"admitted": 2, "duplicate": 2}
        plans = [asked.texts("user")[0] for asked in server.asked if asked.stage == "duel.plan"]
        assert all("about {{ failing }} databases" in plan for plan in plans)
        assert ["Build room first" in plan for plan in plans] == [False, True, True, True]

        grown = sparring_json(*arguments, "--count", 3, cwd=tmp_path)
        assert grown["calls"] == {"made": 4, "replayed": result["calls"]["made"]}
        (tmp_path / "databases.md").write_text("Something else.")
        assert "author.brief has changed" in command(*arguments, cwd=tmp_path, status=2).stderr
    pack = [read_environment(folder) for folder in environment_folders(tmp_path / "pack")]
    assert [(e.name, e.author, e.domain) for e in pack] == [
        (f"databases-00{n}", "chat/ash", "databases") for n in (1, 2, 3)
    ]
    command("verify", tmp_path / "pack")
    (case,) = Evidence(tmp_path / "pack").cell("Environments", "databases-002", "Environment")[1]
    panes = {pane.title: pane.text for pane in case.panes}
    assert panes["Source"] == pack[1].source and panes["Checks"].count("duplicate") == 2
    played = sparring.run(
        "duel", echo.config({"p": {"model": "baseline/policy"}}, tmp_path / "pack"), out=tmp_path / "run"
    )
    assert played["solvers"]["p"]["solve"]["value"] == 1


@pytest.mark.usefixtures("no_page")
def test_a_model_that_cannot_write_is_given_up_early_and_the_user_is_told_why(tmp_path, caplog):
    with ChatServer(lambda asked: "I would rather not.") as server, caplog.at_level("INFO", "sparring"):
        config = {"models": {"ash": server.model("ash")}, "author": {"count": 40}}
        result = sparring.run("author", config, out=tmp_path)
        assert len(server.asked) == caplog.text.count("a design is dropped because of a reply with no plan") == 4 * 3
        assert not result.complete and "no plan (12)." in result["stopped"]
        assert "To try more, add --set author.spare_slots" in result["stopped"]
        sparring.run("author", config | {"author": {"count": 2, "spare_slots": 4}}, out=tmp_path)
    assert len(server.asked) == 6 * 3


@pytest.mark.usefixtures("no_page")
def test_another_model_can_take_over_an_unfinished_pack(tmp_path):
    writing = scripted("begun", "first")
    with ChatServer(
        lambda a: failure(400) if (a.model, a.stage) == ("ash", "duel.implement") else writing(a)
    ) as server:
        for name in ("ash", "birch"):
            result = sparring.run(
                "author", {"models": {name: server.model(name)}, "author": {"count": 1}}, out=tmp_path
            )
    assert (
        result.complete and list(result["authors"]) == ["birch"] and "No model but the author" in result["warnings"][0]
    )


def test_different_environments_are_not_duplicates():
    sources = [environment.source for environment in REAL.values()]
    assert sum(same_code(a, b) for a in sources for b in sources) == len(sources)
