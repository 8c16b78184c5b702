"""Users' own memories."""

import asyncio
import sys

import pytest

import sparring
from sparring import InputError, files
from sparring.runner.verification import verify_run
from tests.support.command import write_config
from tests.support.practice import grower, practise, write_game
from tests.support.server import ChatServer, failure

pytestmark = pytest.mark.usefixtures("no_page")
DIARY = """
import asyncio, dataclasses, uuid

@dataclasses.dataclass
class Diary:
    pages: list = dataclasses.field(default_factory=list)

    async def learn(self, episode, ask):
        try:
            self.pages += await asyncio.gather(ask(f"{episode.closing} {uuid.uuid4()}"), ask("Anything else?"))
        except Exception:
            self.pages.append("an outage")

    def recall(self):
        return f"{uuid.uuid4()} {self.pages}"
"""
CARELESS = """
print("loaded")

class Careless:
    pages = []

    async def learn(self, episode, ask):
        print("learning")
        self.pages.append(episode.closing)

    def recall(self):
        return " ".join(self.pages)
"""
PLAIN = "class Mine:\n    def learn(self, episode, ask): pass\n    async def recall(self): return 'Table 1 turn'\n"


@pytest.fixture(autouse=True)
def own_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def test_a_memory_that_is_not_deterministic_resumes_and_extends_exactly(tmp_path):
    (tmp_path / "diary.py").write_text(DIARY)
    pathway = f"{tmp_path}/diary.py:Diary"
    settings = {"pathways": [pathway], "checkpoint_every": 1, "seeds": 1}
    with ChatServer(lambda asked: failure(500) if asked.stage == "practice.remember" else grower(asked)) as server:
        assert not practise(server, tmp_path, **settings).complete  # although the memory caught the failure
        server.script = grower
        first = practise(server, tmp_path, **settings)
        assert practise(server, tmp_path, **settings)["calls"]["made"] == 0
        memories = {each.messages[0]["content"] for each in server.asked}
        server.asked.clear()
        assert practise(server, tmp_path, **settings | {"seeds": 2})["calls"]["made"] == 3 * (2 + 2)
        assert {each.messages[0]["content"] for each in server.asked} <= memories
        longer = practise(server, tmp_path, **settings, episodes=3)
        assert longer["calls"]["made"] == 3 + 2 + 3 and not longer["warnings"][:-1]
    assert longer["models"]["ash"]["take"][pathway]["curve"] == [0, 3, 6, 9]
    assert first["cost"]["by_stage"]["practice.remember"]["calls"] >= 4


def test_an_edited_memory_is_refused_once_it_has_recalled_something(tmp_path):
    file, pathway = tmp_path / "mine.py", f"{tmp_path}/mine.py:Mine"
    settings = {"pathways": [pathway], "seeds": 1, "start_plays": 1}
    with ChatServer(grower) as server:
        file.write_text(PLAIN.replace("pass", "1 / 0"))
        with pytest.raises(InputError, match="ZeroDivisionError"):
            practise(server, tmp_path, **settings)
        file.write_text(PLAIN)
        assert practise(server, tmp_path, **settings).complete
        server.asked.clear()
        file.write_text(PLAIN.replace("Table 1 turn", "Table 1 turn, Table 2 turn"))
        with pytest.raises(InputError, match="Mine: its code has changed"):
            practise(server, tmp_path, **settings, episodes=3)
        assert not server.asked
        file.write_text(PLAIN)
        assert practise(server, tmp_path, **settings, episodes=3)["models"]["ash"]["take"][pathway]["curve"] == [0, 3]


def test_a_memory_that_is_edited_while_the_run_is_under_way_stops_it(tmp_path):
    def script(asked):
        # In one step, since the run may be reading the file.
        files.write_text(tmp_path / "mine.py", PLAIN.replace("Table 1", "Table 2"))
        return grower(asked)

    (tmp_path / "mine.py").write_text(PLAIN)
    with ChatServer(script) as server, pytest.raises(InputError, match="its code has changed"):
        practise(server, tmp_path, pathways=[f"{tmp_path}/mine.py:Mine"], seeds=1, start_plays=1)


def test_reading_and_verifying_a_run_never_load_its_memory(tmp_path):
    """The run lacks its last lesson, which only the memory could make."""

    file = tmp_path / "diary.py"
    file.write_text(DIARY)
    settings = {"pathways": [f"{file}:Diary"], "checkpoint_every": 1, "seeds": 1}
    with ChatServer(grower) as server:
        assert practise(server, tmp_path, **settings, episodes=1).complete
        server.script = lambda asked: failure(500) if asked.stage == "practice.remember" else grower(asked)
        result = practise(server, tmp_path, **settings, episodes=2)
    file.write_text(f"open({str(tmp_path / 'loaded')!r}, 'w').close()\n{DIARY}")
    found = asyncio.run(verify_run(result.folder))
    assert (found.problems, found.complete) == ([], False)
    assert not (tmp_path / "loaded").exists()


def test_a_careless_memory_neither_joins_two_models_nor_prints_into_the_result(tmp_path, capsys):
    (tmp_path / "careless.py").write_text(CARELESS)
    with ChatServer(grower) as server:
        settings = {"pathways": [f"{tmp_path}/careless.py:Careless"], "episodes": 1, "seeds": 1, "start_plays": 1}
        practise(server, tmp_path, models=("ash", "elm"), **settings)
    assert {asked.texts("system")[0].count("Table") for asked in server.asked} == {0, 1}
    printed = capsys.readouterr()
    assert not printed.out and "loaded" in printed.err and "learning" in printed.err


@pytest.mark.parametrize("pathway", ["mine:Mine", "mine.py:Mine", "kit_for_practice.inner:Mine"])
def test_memories_and_games_are_found_beside_the_config(tmp_path, pathway):
    (tmp_path / "kit_for_practice").mkdir()
    for name in ("mine.py", "kit_for_practice/inner.py"):
        (tmp_path / name).write_text(PLAIN, encoding="utf-8-sig")
    write_game(tmp_path / "pack" / "take")
    table = {"games": ["pack"], "pathways": [pathway], "episodes": 1, "seeds": 1}
    with ChatServer(grower) as server:
        config = write_config(tmp_path / "a.toml", {"models": {"ash": server.model("ash")}, "practice": table})
        result = sparring.run("practice", config, out=tmp_path / "run")
    assert result["models"]["ash"]["take"][pathway]["curve"] == [0, 3]


@pytest.mark.parametrize(
    ("source", "message", "early"),
    [
        ("import nowhere_at_all", r"importing it raised ModuleNotFoundError.*mine\.py, line 1", True),
        ("def (", "importing it raised SyntaxError", True),
        (PLAIN.replace("Mine", "Mina"), "no class 'Mine'.*Mina", True),
        (PLAIN + "    def __init__(self, size): pass", r"Mine\(\) raised TypeError.*size", True),
        (PLAIN.replace("recall", "remind"), r"needs the method recall\(self\)", True),
        (PLAIN.replace(", ask", ""), r"needs the method learn\(self, episode, ask\)", True),
        (PLAIN.replace("pass", "episode.reward"), r"episode 1 of take raised AttributeError.*mine\.py, line 2", False),
        (PLAIN.replace("pass", "raise SystemExit(0)"), "raised SystemExit", False),
        (PLAIN.replace("pass", "return ask([])"), "ask takes a prompt as text", False),
        (PLAIN.replace("pass", "ask('Why?')"), "did not await", False),
        (PLAIN.replace("'Table 1 turn'", "None"), "recall returned None, not a str", False),
    ],
)
def test_a_faulty_memory_gets_a_clear_message(tmp_path, source, message, early):
    (tmp_path / "mine.py").write_text(source)
    with ChatServer(grower) as server, pytest.raises(InputError, match=message):
        practise(server, tmp_path, pathways=[f"{tmp_path}/mine.py:Mine"], seeds=1, start_plays=1)
    assert (server.preflights == 0) == early
