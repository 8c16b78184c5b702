"""Players get equal output caps, and a cap never turns a call that could be answered into a failure."""

# ruff: noqa: E501

import json

import pytest

import sparring
from sparring.engine.players import make_players
from sparring.models.faults import classify
from sparring.models.provider import RunInfo
from sparring.models.types import Message, Outcome
from sparring.runner.arguments import RawConfig
from tests.engine import test_batches
from tests.support import batches, evolving
from tests.support.sdks import Api, playing
from tests.support.server import ChatServer, failure, streamed

# Each server's words for a prompt and a cap that do not fit its window together.
WITH_CAP = {
    "vllm": "This model's maximum context length is {window} tokens. However, you requested {total} tokens ({prompt} in the messages, {cap} in the completion).",
    "vllm, later": "This model's maximum context length is {window} tokens. However, you requested {cap} output tokens and your prompt contains at least 1 input tokens.",
    "vllm, latest": "max_tokens={cap} cannot be greater than max_model_len=max_total_tokens={window}. Please request fewer output tokens.",
    "tgi": "Input validation error: `inputs` tokens + `max_new_tokens` must be <= {window}. Given: {prompt} `inputs` tokens and {cap} `max_new_tokens`",
    "sglang": "Requested token count exceeds the model's maximum context length of {window} tokens. You requested a total of {total} tokens: {prompt} tokens from the input messages and {cap} tokens for the completion.",
    "sglang, later": "Requested token count ({prompt} input + {cap} new) exceeds the model's context length ({window} tokens).",
    "openrouter": "This endpoint's maximum context length is {window:,} tokens. However, you requested about {total:,} tokens ({prompt:,} of text input, {cap:,} in the output).",
    "anthropic": "input length and `max_tokens` exceed context limit: {prompt} + {cap} > {window}",
    "kimi": "Your request exceeded model token limit: {window} (requested: {total})",
    "groq": "Please reduce the length of the messages or completion.",
}  # fmt: skip
PROMPT_ALONE = {
    "vllm": "The decoder prompt (length 9000) is longer than the maximum model length of 8192.",
    "tgi": "Input validation error: `inputs` must have less than 8192 tokens. Given: 9000",
    "sglang": "Input length (9000 tokens) exceeds the maximum allowed length (8192 tokens).",
    "sglang, later": "The input (9000 tokens) is longer than the maximum allowed length (8192 tokens on this server).",
    "llama.cpp": "request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it",
    "lm studio": "The number of tokens to keep from the initial prompt is greater than the context length.",
    "lm studio, earlier": "Trying to keep the first 9000 tokens when context the overflows. However, the model is loaded with context length of only 8192 tokens, which is not enough.",
    "mistral": "Prompt contains 9000 tokens and 0 draft tokens, too large for model with 8192 maximum context length",
    "together": "The input (9000 tokens) is longer than the model's context length (8192 tokens).",
    "bedrock": "Input is too long for requested model.",
    "bedrock, titan": "Too many input tokens. Max input tokens: 8192, request input token count: 9000",
    "bedrock, mantle": "prompt tokens (9000) exceed model maximum (8192)",
    "azure": "Input tokens exceed the configured limit of 8192 tokens. Your messages resulted in 9000 tokens.",
    "xai": "This model's maximum prompt length is 8192 but the request contains 9000 tokens.",
    "cerebras": "Current length is 9000 while limit is 8192",
    "cohere": "too many tokens: total number of tokens in the prompt cannot exceed 8192 - received 9000",
    "copilot": "prompt token count of 9000 exceeds the limit of 8192",
    "minimax": "invalid params, context window exceeds limit",
    "zhipu": "Prompt exceeds max length",
    "dashscope": "Range of input length should be [1, 8192]",
    "ollama": "prompt too long; exceeded max context length by 808 tokens",
}  # fmt: skip
OVER_LIMIT = {
    "openai": "max_tokens is too large: {cap}. This model supports at most 8192 completion tokens, whereas you provided {cap}.",
    "anthropic": "max_tokens: {cap} > 8192, which is the maximum allowed number of output tokens for claude-3-5-haiku-20241022",
    "deepseek": "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
    "groq": "`max_tokens` must be less than or equal to `8192`, the maximum value for `max_tokens` is less than the `context_window` for this model",
    "gemini": "it has a maxOutputTokens value of {cap} but the supported range is from 1 (inclusive) to 8193 (exclusive).",
    "bedrock": "The maximum tokens you requested exceeds the model limit of 8192. Try again with a maximum tokens value that is lower than 8192.",
    "tgi": "Input validation error: `max_new_tokens` must be <= 8192. Given: {cap}",
}  # fmt: skip


def prompt_of(tokens):
    return [Message("user", "word" * tokens)]


def small_context(wording, window=8192, status=400):
    def script(asked):
        cap, prompt = asked.body["max_tokens"], len(asked.messages[-1]["content"]) // 4
        said = wording.format(window=window, prompt=prompt, cap=cap, total=prompt + cap)
        return failure(status, said) if prompt + cap > window else streamed("8")

    return script


def caps_of(server):
    return [asked.body.get("max_tokens") for asked in server.asked]


def players(budget=None, **models):
    config = RawConfig({"models": models} | ({} if budget is None else {"budget": budget})).validated("duel")
    return make_players(config, RunInfo(needs_keys=False))


@pytest.mark.parametrize(("budget", "cap"), [(None, 64_000), (100, 64_000), (3, 32_000), (0.5, 16_384)])
def test_every_provider_gets_the_same_cap_which_only_a_small_budget_lowers(budget, cap):
    names = ["anthropic", "openai", "google", "deepseek", "openrouter", "ollama", "chat"]
    models = {
        name: {"model": f"{name}/m", "base_url": "http://127.0.0.1:1", "price": {"input": 1, "output": 5 * number}}
        for number, name in enumerate(names)
    }
    made = players(budget, **models, own=models["chat"] | {"max_tokens": 99})
    assert {name: player.cap for name, player in made.items()} == dict.fromkeys(names, cap) | {"own": 99}
    assert budget is None or max(player.first_guess for player in made.values()) < budget


@pytest.mark.usefixtures("no_page")
@pytest.mark.parametrize(
    ("budgets", "finish", "caps"),
    [
        ((0.5, 100), "length", [16_384, 16_384]),
        ((0.5, 100), "stop", [16_384, 64_000]),
        ((100, 2), "stop", [64_000, 64_000]),
    ],
)
def test_a_model_that_joins_under_another_budget_gains_and_loses_nothing_by_its_cap(tmp_path, budgets, finish, caps):
    row = {"question": "What is 4 + 4?", "answer": "8", "kind": "computed"}
    config = {"models": {}, "probe": {"questions": str(evolving.write_rows(tmp_path / "questions.jsonl", row))}}
    with ChatServer(lambda asked: streamed("\\boxed{8}", finish=finish, model=asked.model)) as server:
        for name, budget in zip(("ash", "birch"), budgets, strict=True):
            config["models"][name] = server.model(name, price={"input": 1, "output": 20})
            assert sparring.run("probe", config | {"budget": budget}, out=tmp_path / "run").complete
    assert caps_of(server) == caps


@pytest.mark.parametrize("max_tokens", [None, 8000])
@pytest.mark.parametrize("wording", WITH_CAP)
async def test_a_small_context_answers_every_prompt_that_it_can_hold(wording, max_tokens):
    with Api(script=small_context(WITH_CAP[wording])) as server:
        async with playing("chat/m", server, max_tokens=max_tokens) as attempt:
            for tokens in (10, 500, 5000, 8000):
                assert (await attempt(prompt_of(tokens))).reply.outcome == Outcome.ANSWERED
                assert caps_of(server)[-1] >= (8192 - tokens) * 0.45
            too_long = await attempt(prompt_of(9000))
    assert (too_long.reply.outcome, too_long.cost) == (Outcome.TOO_LONG, 0)


@pytest.mark.parametrize("wording", ["vllm", "vllm, later", "tgi"])
async def test_the_window_is_learned_once_and_nearly_all_of_it_is_used(wording):
    with Api(script=small_context(WITH_CAP[wording])) as server:
        async with playing("chat/m", server) as attempt:
            for tokens in (10, 300, 600):
                await attempt(prompt_of(tokens))
    assert len(server.asked) == 4 and min(caps_of(server)) > 7000


@pytest.mark.parametrize("wording", PROMPT_ALONE)
async def test_a_prompt_that_does_not_fit_is_the_models_own_limit(wording):
    with Api(script=lambda asked: failure(400, PROMPT_ALONE[wording])) as server:
        async with playing("chat/m", server, max_tokens=256) as attempt:
            assert (await attempt(prompt_of(9000))).reply.outcome == Outcome.TOO_LONG
    assert len(server.asked) == 1
    assert classify(200, {"error": PROMPT_ALONE[wording], "error_type": "validation"}).kind == "too_long"


@pytest.mark.parametrize(
    ("status", "said", "kind"),
    [
        (429, "Too many tokens, please wait before trying again.", "throttled"),
        (413, "Request too large for model `m` on tokens per minute (TPM): Limit 6000, Requested 9000", "rejected"),
        (413, "<html>413 Request Entity Too Large</html>", "rejected"),
        (400, "Invalid 'user': string too long. Expected a string with maximum length 64", "rejected"),
        (500, "Input tokens per minute limit exceeded", "transient"),
        (500, "context deadline exceeded", "transient"),
        (500, "Context size has been exceeded.", "transient"),
        (500, "input is too large to process. increase the physical batch size", "transient"),
        *((400, wording.format(cap=9999), "rejected") for wording in OVER_LIMIT.values()),
    ],
)
def test_other_limits_are_not_held_against_the_model(status, said, kind):
    assert classify(status, {"error": {"message": said}}).kind == kind


@pytest.mark.parametrize("wording", OVER_LIMIT)
async def test_the_default_gives_way_to_the_models_own_limit_and_a_cut_there_is_named(wording):
    def script(asked):
        cap = asked.body["max_tokens"]
        return failure(400, OVER_LIMIT[wording].format(cap=cap)) if cap > 8192 else streamed("8", finish="length")

    with Api(script=script) as server:
        async with playing("chat/m", server) as attempt:
            replies = [(await attempt()).reply for _ in range(2)]
        async with playing("chat/m", server, max_tokens=9000) as attempt:
            assert (await attempt()).fault == "rejected"
    assert caps_of(server) == [64_000, 8192, 8192, 9000]
    assert all("below the run's output cap" in reply.warning for reply in replies)


@pytest.mark.parametrize(
    ("status", "said", "taken"),
    [
        (404, "No endpoints found that can handle the requested parameters.", 16_000),
        (413, "Request too large for model `m` on tokens per minute (TPM): Limit 20000, Requested 64010", 19_990),
    ],
)
async def test_the_default_gives_way_to_a_hosts_or_an_accounts_limit(status, said, taken):
    with Api(
        script=lambda asked: failure(status, said) if asked.body["max_tokens"] > 19_990 else streamed("8")
    ) as server:
        async with playing("openrouter/a/b", server) as attempt:
            assert (await attempt()).reply.outcome == Outcome.ANSWERED
    assert caps_of(server)[-1] == taken


async def test_an_error_that_only_mentions_the_cap_lowers_no_later_one():
    responses = [failure(400, "top_k cannot be set with max_tokens") for _ in range(10)]
    with Api(*responses, streamed("8")) as server:
        async with playing("chat/m", server) as attempt:
            assert [(await attempt()).fault for _ in range(2)] == ["rejected", None]
    assert caps_of(server)[-1] == 64_000


@pytest.mark.parametrize(
    ("said", "sent"),
    [
        (
            "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
            {"max_completion_tokens": 64_000},
        ),
        ("Unsupported parameter: max_tokens", {}),
    ],
)
async def test_a_server_that_does_not_know_the_field_is_still_served(said, sent):
    with Api(script=lambda asked: failure(400, said) if "max_tokens" in asked.body else streamed("8")) as server:
        async with playing("chat/m", server) as attempt:
            assert [(await attempt()).fault for _ in range(2)] == [None, None]
    assert [{k: v for k, v in asked.body.items() if "tokens" in k} for asked in server.asked[1:]] == [sent] * 2


@pytest.mark.usefixtures("no_page")
def test_a_batched_call_whose_cap_does_not_fit_goes_in_the_next_batch(tmp_path, monkeypatch):
    class Narrow(batches.BatchServer):
        def _results(self, name, anthropic):
            rows = self.batches[name]["rows"]
            if rows[0]["params"]["max_tokens"] <= 50_000:
                return super()._results(name, anthropic)
            said = WITH_CAP["anthropic"].format(prompt=150_000, cap=64_000, window=200_000)
            result = {"type": "errored", "error": {"error": {"type": "invalid_request_error", "message": said}}}
            return "".join(json.dumps({"custom_id": row["custom_id"], "result": result}) + "\n" for row in rows)

    monkeypatch.setattr("sparring.engine.batching._QUIET_SECONDS", 0.3)
    with Narrow(test_batches.say) as server:
        config = test_batches.config(tmp_path, server, "anthropic")
        del config["models"]["m"]["max_tokens"]
        result = sparring.run("duel", config, out=tmp_path / "run")
    assert result["solvers"]["m"]["solve"]["value"] == 1 and not result["outcomes"]["m"]["too_long"]
