import asyncio
import contextlib
import json
import os
import shutil

import pytest

from sparring.models.faults import Fault
from sparring.models.provider import RunInfo, connect
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Outcome, Request, Usage
from tests.real.episodes import check_episode, check_overflow
from tests.real.tool_calls import TOOLS_TEMPLATE, check_rejected, check_tool_call

pytestmark = pytest.mark.real_model

CAPITAL = "What is the capital of France?"
STORY = "Write a long story about a lighthouse keeper, her two dogs and the storm that changed the coast."


@pytest.fixture(scope="module", autouse=True)
def one_thread(weights):
    """Threads wait for each other at every layer, so on a busy machine one is far faster than two."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@contextlib.asynccontextmanager
async def loaded(folder, base=None, **settings):
    """A function that asks the model one question."""
    model = connect("smol", ModelSpec(f"local/{folder}", **settings), RunInfo(base or folder))
    try:
        yield lambda text, cap=12, system=(): model.complete(Request("test", [*system, Message("user", text)], cap))
    finally:
        await model.close()


def altered(weights, folder, file, **changes):
    """A copy of the model with other values in one of its JSON files."""
    shutil.copytree(weights, folder, copy_function=os.symlink)
    (folder / file).unlink()
    (folder / file).write_text(json.dumps(json.loads((weights / file).read_bytes()) | changes), encoding="utf-8")
    return folder


def save_adapter(weights, folder):
    import peft
    import torch
    import transformers

    torch.manual_seed(0)
    config = peft.LoraConfig(r=4, lora_alpha=32, task_type="CAUSAL_LM", init_lora_weights=False)
    peft.get_peft_model(transformers.AutoModelForCausalLM.from_pretrained(weights), config).save_pretrained(folder)


def test_an_episode_of_several_turns(weights, tmp_path, no_page):
    assert check_episode({"model": f"local/{weights}"}, tmp_path)["cost"]["total"] == 0


def test_a_prompt_that_overflows_the_context_is_too_long(weights, tmp_path, no_page):
    check_overflow({"model": f"local/{weights}"}, tmp_path)


def test_a_tool_call_and_its_result(weights, tmp_path, no_page):
    template = TOOLS_TEMPLATE.read_text(encoding="utf-8")
    folder = altered(weights, tmp_path / "model", "tokenizer_config.json", chat_template=template)
    check_tool_call({"model": f"local/{folder}"}, tmp_path)


def test_tools_that_the_chat_template_would_drop_are_an_error(weights, tmp_path, no_page):
    check_rejected({"model": f"local/{weights}"}, tmp_path, "it takes no tools")


async def test_a_reply_and_its_counts_equal_those_of_plain_transformers(weights):
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(weights)
    turns = [{"role": "user", "content": CAPITAL}]
    prompt = tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_dict=True, return_tensors="pt")
    plain = transformers.AutoModelForCausalLM.from_pretrained(weights, dtype="float32")
    size = prompt["input_ids"].shape[1]
    expected = plain.generate(**prompt, max_new_tokens=40)[0, size:]
    async with loaded(weights) as ask:
        reply = await ask(CAPITAL, 40)
    assert "Paris" in reply.message.content
    assert reply.message.content == tokenizer.decode(expected, skip_special_tokens=True)
    assert (reply.outcome, reply.usage) == (Outcome.ANSWERED, Usage(size, len(expected)))


async def test_batched_replies_equal_unbatched_ones(weights, monkeypatch):
    monkeypatch.setattr("sparring.models.local_batcher._SHORTEST_ROUND", 8)  # so that replies span rounds too
    questions = [(CAPITAL, 16), (STORY, 16), ("Hi", 5)]
    async with loaded(weights, temperature=0, options={"repetition_penalty": 1.2}) as ask:
        alone = [await ask(*question) for question in questions]
        together = await asyncio.gather(*(ask(*question) for question in questions))
    assert together == alone
    assert (alone[1].outcome, alone[1].usage.output) == (Outcome.TRUNCATED, 16)


async def test_sampling_follows_the_generation_config_unless_it_is_set(weights, tmp_path):
    async def different_replies(folder, **settings):
        async with loaded(folder, **settings) as ask:
            return len({reply.message.content for reply in await asyncio.gather(ask(STORY, 6), ask(STORY, 6))})

    wild = altered(weights, tmp_path / "wild", "generation_config.json", do_sample=True, temperature=5.0)
    assert await different_replies(wild) == 2
    assert await different_replies(wild, temperature=0) == 1
    assert await different_replies(weights, temperature=5.0) == 2


async def test_cancelling_frees_the_model_at_once(weights, monkeypatch):
    monkeypatch.setattr("sparring.models.local_batcher._SHORTEST_ROUND", 10**6)
    async with loaded(weights, options={"suppress_tokens": [2]}) as ask:  # the token that ends a reply
        await ask("Hi", 1)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(ask(STORY, 8000), 1)
        assert (await asyncio.wait_for(ask("Hi", 1), 30)).usage.output == 1


async def test_a_lora_adapter_changes_the_output(weights, tmp_path):
    save_adapter(weights, tmp_path / "lora")
    async with loaded(weights) as bare, loaded(weights, tmp_path, adapter="lora") as adapted:
        before, after = await asyncio.gather(bare(STORY), adapted(STORY))
    assert after.message.content != before.message.content
    assert after.served == f"{weights} + lora"


async def test_a_template_with_no_system_role_gets_the_rules_in_the_first_message(weights, tmp_path):
    template = (
        "{% for m in messages %}{% if m.role == 'system' %}{{ raise_exception('No system role') }}{% endif %}"
        "{{ m.content }}{% endfor %}"
    )
    async with loaded(altered(weights, tmp_path / "strict", "tokenizer_config.json", chat_template=template)) as ask:
        assert await ask("Hi", 3, [Message("system", "Be brief.")]) == await ask("Be brief.\n\nHi", 3)


async def test_what_would_be_scored_as_something_else_is_denied(weights, tmp_path):
    (tmp_path / "empty").mkdir()
    for folder, settings, said in [
        (tmp_path / "empty", {}, "cannot be loaded"),
        (altered(weights, tmp_path / "deeper", "config.json", num_hidden_layers=31), {}, "lacks 9 of its weights"),
        (altered(weights, tmp_path / "base", "tokenizer_config.json", chat_template=None), {}, "no chat template"),
        (weights, {"reasoning_effort": "high"}, "no setting for reasoning_effort"),
    ]:
        async with loaded(folder, tmp_path, **settings) as ask:
            with pytest.raises(Fault, match=said) as raised:
                await ask("Hi")
        assert raised.value.kind == "denied"
