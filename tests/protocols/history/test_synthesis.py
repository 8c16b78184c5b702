import json
import shutil

import pytest

import sparring
from sparring.cli.generate import generate
from sparring.cli.protocol import RunFlags
from sparring.cli.synthesize import synthesize as command
from sparring.protocols.history.sources import installed
from sparring.protocols.history.synthesis.method import read_world
from sparring.runner.checking import check_paths
from tests.support.command import sparring_json
from tests.support.server import ChatServer, failure
from tests.support.shared import ROOT

pytestmark = pytest.mark.usefixtures("no_page")
SOUND = installed()["warehouse"].text.replace('THEME = "warehouse"', 'THEME = "depot"')
BROKEN = SOUND.replace("Noise:", "Sound:")


@pytest.fixture(autouse=True)
def few_samples(monkeypatch):
    monkeypatch.setattr("sparring.protocols.history.checks._SAMPLES", {1: 63, 2: 63})


@pytest.fixture
def spec(tmp_path):
    (tmp_path / "spec.txt").write_text("A depot, with {{ braces }} in its name.")
    return tmp_path / "spec.txt"


def synthesize(server, spec, out, models=("ash",), **table):
    models = {name: server.model(name, retries=0) for name in models}
    return sparring.run("synthesize", {"models": models, "synthesize": {"spec": str(spec), **table}}, out=out)


def test_a_world_is_repaired_admitted_and_used_from_the_run_folder(tmp_path, spec):
    replies, out = ["I would rather not.", f"<world>{BROKEN}</world>", f"<world>{SOUND}</world>"], tmp_path / "depot"
    with ChatServer(lambda asked: replies[len(asked.texts("assistant"))]) as server:
        first = synthesize(server, spec, out, repairs=1)
        assert (first["admitted"], first["faulty"], (out / "world.py").exists()) == (False, True, False)
        result = synthesize(server, spec, out, repairs=4)
        assert [[problem["check"] for problem in d["problems"]] for d in result["drafts"]] == [
            ["reply"],
            ["contract"],
            [],
        ]
        assert ((out / "world.py").read_text(), result["faulty"]) == (SOUND, False)
        assert "Answer: `" in (out / "sample.md").read_text()
        opening, _, repair = server.asked[-1].texts("user")
        assert spec.read_text() in opening
        assert "heading and a colon: Noise" in repair

        (out / "world.py").write_text(SOUND.replace("depot", "edited"))
        synthesize(server, spec, out, models=["birch", "ash"])
        assert len(server.asked) == 3
        spec.write_text("Another world.")
        with pytest.raises(sparring.InputError, match=r"synthesize\.spec has changed"):
            synthesize(server, spec, out)
    generate(world=[str(out)], count=1, tier=[1], out=tmp_path / "rows")
    row = json.loads((tmp_path / "rows").read_text())
    assert (row["world"], row["theme"]) == ("depot", "edited")


def test_no_admitted_world_is_status_1_with_the_drafts_kept(tmp_path, spec):
    escape = f"open({str(tmp_path / 'escaped')!r}, 'w')\n"
    with ChatServer(lambda asked: f"<world>{escape}</world>") as server:
        flags = "-m", "ash=chat/ash", "--base-url", server.url, "--set", "synthesize.repairs=1"
        result = sparring_json("synthesize", spec, *flags, "--out", tmp_path / "out", status=1)
    assert (result["complete"], len(server.asked), (tmp_path / "escaped").exists()) == (True, 2, False)
    assert (tmp_path / "out/drafts/ash-2/world.py").read_text() == escape
    assert (tmp_path / "out/drafts/ash-2/checks.txt").read_text().startswith("contract: ")


def test_an_outage_is_no_failure_of_the_model(tmp_path, spec):
    with ChatServer(lambda asked: failure(500)) as server:
        result = synthesize(server, spec, tmp_path / "out")
    assert (result.complete, result["faulty"], result["drafts"]) == (False, False, [])


def test_a_users_own_world_is_never_the_run_folder(tmp_path, spec):
    (tmp_path / "world.py").write_text("mine")
    with pytest.raises(sparring.InputError, match="already holds a world"):
        command(spec, models=("chat/ash",), flags=RunFlags(out=tmp_path))


@pytest.mark.parametrize(
    "reply", ["<world>\n```python\n{}```\n</world>", "So:\n```\nx\n```\n```py\n{}```\nDone.", "{}"]
)
def test_code_is_found_with_or_without_its_element(reply):
    assert read_world(reply.format(SOUND)) == SOUND


def test_an_element_that_is_never_closed_holds_no_world():
    assert read_world(f"<world>\n{SOUND}") is None


async def test_check_takes_any_mix(tmp_path):
    for name, text in {"a_sound": SOUND, "b_broken": BROKEN, "c_binary": "\0"}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "world.py").write_text(text)
    (tmp_path / "d_half").mkdir()
    (tmp_path / "d_half/hint.txt").write_text("A hint.")
    shutil.copytree(ROOT / "examples/pipeline-spans", tmp_path / "e_spans")
    (tmp_path / "f_loose.py").write_text(BROKEN)
    checked = await check_paths([tmp_path, tmp_path / "b_broken/world.py", tmp_path / "f_loose.py"], 0)
    assert [(s.name, s.kind, [problem.check for problem in verdict.problems]) for s, verdict in checked] == [
        ("a_sound", "world", []),
        ("b_broken", "world", ["contract"]),
        ("c_binary", "world", ["files"]),
        ("d_half", "environment", ["files"]),
        ("e_spans", "pipeline", []),
        ("b_broken", "world", ["contract"]),
        ("f_loose", "world", ["contract"]),
    ]
    with pytest.raises(sparring.InputError, match=r"holds an env\.py, .*a world\.py or a pipeline\.toml"):
        await check_paths([tmp_path / "e_spans/spans"], 0)
