import shutil

import pytest

import sparring
from sparring.content.packs import BUNDLED
from sparring.protocols.tools.method import Played
from tests.real.episodes import USED_A_TURN, check_episode, check_overflow
from tests.real.tool_calls import ask, check_rejected, check_tool_call
from tests.support.domains import library, play, task
from tests.support.tool_use import picture

pytestmark = pytest.mark.real_model


@pytest.fixture(params=["chat", "openai", "anthropic"])
def model(request, llama_server, monkeypatch, no_page):
    monkeypatch.setenv("LLAMA_TEST_KEY", "no-key-is-needed")
    return {"model": f"{request.param}/smol", "base_url": llama_server, "api_key_env": "LLAMA_TEST_KEY"}


def test_an_episode_of_several_turns(model, tmp_path):
    assert check_episode(model, tmp_path)["players"]["smol"]["served"] == ["smol"]


def test_a_prompt_that_overflows_the_context_is_too_long(model, tmp_path):
    check_overflow(model, tmp_path)


def test_a_tool_call_and_its_result(model, llama_server_with_tools, tmp_path):
    check_tool_call(model | {"base_url": llama_server_with_tools}, tmp_path)


def test_an_agent_in_a_domain_calls_a_tool(llama_server_with_tools, tmp_path, no_page):
    # The model was never trained to call tools, so the policy shows it how.
    call = '<tool_call>\n{"name": "get_member", "arguments": {"member_id": "%s"}}\n</tool_call>'
    turn = "<|im_end|>\n<|im_start|>"
    examples = [f"{turn}user\nLook up member {name}.{turn}assistant\n{call % name}" for name in ("M-7", "M-9")]
    domain = library(tmp_path, [task("look", user="Look up member M-2.", say=["Ben"])])
    (domain / "policy.md").write_text("Look members up." + "".join(examples))
    (domain / "tools.py").write_text("def get_member(db, member_id: str):\n    return db['members'][member_id]")
    model = {"model": "chat/smol", "base_url": llama_server_with_tools, "max_tokens": 48, "temperature": 0}
    result = play(domain, {"smol": model}, max_steps=1)
    [played] = sparring.read_results(tmp_path / "run").records(Played)
    assert result.complete and result["models"]["smol"]["pass"]["n"] == 1
    assert '"name": "Ben"' in played.episode.steps[0].result


def test_tools_that_the_chat_template_drops_bring_a_warning(llama_server, tmp_path, no_page):
    result, _ = ask({"model": "chat/smol", "base_url": llama_server, "max_tokens": 4}, tmp_path)
    assert "chat template has no place for them" in " ".join(result["warnings"])


def test_an_image_for_a_model_that_cannot_see_is_an_error(model, tmp_path):
    check_rejected(model, tmp_path, "does not take this call's tools or images", images=[picture()])


def test_a_whole_duel_on_bundled_environments_counts_unusable_replies_by_kind(llama_server, tmp_path):
    # The whole pack with all 24 turns takes 25 minutes on two cores.
    pack = tmp_path / "pack"
    for folder in sorted(path.parent for path in BUNDLED.glob("*/env.toml"))[:4]:
        details = shutil.copytree(folder, pack / folder.name) / "env.toml"
        details.write_text("max_turns = 2\n" + details.read_text(encoding="utf-8"), encoding="utf-8")
    model = {"model": "chat/smol", "base_url": llama_server, "max_tokens": 16, "temperature": 0, "concurrency": 4}
    duel = {"environments": str(pack), "seeds": 1, "hinted": False, "check": False, "audit": False}
    result = sparring.run("duel", {"models": {"smol": model}, "duel": duel}, out=tmp_path / "run")
    outcomes, solve = result["outcomes"]["smol"], result["solvers"]["smol"]["solve"]
    assert result.complete, result["warnings"]
    assert (solve["value"], solve["n"]) == (0, 4)
    assert sum(outcomes[kind] for kind in USED_A_TURN) == 4 * 2
    assert outcomes["too_long"] == 0 and outcomes["truncated"] > 0
    assert any("output cap of 16 tokens" in warning for warning in result["warnings"])
    assert (tmp_path / "run" / "report.html").exists()
