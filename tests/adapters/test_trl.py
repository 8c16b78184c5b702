"""TRL's own trainers, on a small random model."""

import asyncio
import json
import re

import pytest

import sparring
from sparring.errors import InputError
from sparring.grading.corpus.building import build_index
from tests.support import learners
from tests.train.conftest import tiny  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore:You are using `rollout_func`")

# Like Qwen's, it lists the tools, and writes their calls between tags.
WITH_TOOLS = (
    "{% for t in tools or [] %}{{ t | tojson }}{% endfor %}"
    "{% for m in messages %}<{{ m.role }}>{{ m.content or '' }}"
    "{% for c in m.tool_calls or [] %}<tool_call>{{ c.function | tojson }}</tool_call>{% endfor %}<end>\n{% endfor %}"
    "{% if add_generation_prompt %}<assistant>{% endif %}"
)
TOOLS = '''
def switch(db, lamp: str):
    """Turn a lamp on."""
    db["lamps"][lamp] = "on"
    return "It shines."
'''


@pytest.fixture
def adapter(tiny):  # noqa: F811
    from sparring.adapters import trl

    return trl


@pytest.fixture
def trainer_for(tiny, tmp_path):  # noqa: F811
    import trl

    def make(arguments, kind="GRPO", **settings):
        quiet = {"use_cpu": True, "bf16": False, "report_to": "none", "save_strategy": "no", "disable_tqdm": True}
        sizes = {"max_steps": 1, "per_device_train_batch_size": 16, "num_generations": 8, "max_completion_length": 4}
        settings = quiet | sizes | {"logging_steps": 1} | settings
        config = getattr(trl, f"{kind}Config")(str(tmp_path / "trl"), **settings)
        return getattr(trl, f"{kind}Trainer")(str(tiny), args=config, **arguments)

    return make


def logged(trainer, key):
    trainer.train()
    return [entry[key] for entry in trainer.state.log_history if key in entry]


def test_trl_learns_a_pack_from_the_very_ids_that_it_sampled(adapter, trainer_for, tmp_path):
    tasks = adapter.pack(learners.pack(tmp_path / "pack", learners.lamps(turns=2)), seeds=48, check=False)
    trainer = trainer_for(tasks.arguments, max_steps=12, learning_rate=0.02, per_device_train_batch_size=32)
    generate, sampled, trained = trainer._generate_single_turn, set(), []

    def watched_generate(prompts, *rest):
        found = generate(prompts, *rest)
        sampled.update(tuple(p + r[: at + 1]) for p, r in zip(prompts, found[0], strict=True) for at in range(len(r)))
        return found

    def watched_rollout(prompts, trainer):
        found = tasks.rollout(prompts, trainer)
        for prompt, rest, mask in zip(found["prompt_ids"], found["completion_ids"], found["env_mask"], strict=True):
            trained.extend(tuple(prompt + rest[: at + 1]) for at, own in enumerate(mask) if own)
        return found

    trainer._generate_single_turn, trainer.rollout_func = watched_generate, watched_rollout
    rewards = logged(trainer, "rewards/passed/mean")
    assert set(trained) == sampled
    assert sum(rewards[-3:]) / 3 > sum(rewards[:3]) / 3 + 0.25


def test_a_crash_has_no_reward_and_a_play_that_does_not_fit_loses(adapter, trainer_for, tmp_path, caplog):
    broken = adapter.pack(learners.pack(tmp_path / "a", learners.lamps(turns=9, crashes="True")), check=False)
    trainer = trainer_for(broken.arguments)
    found = broken.rollout(broken.dataset["prompt"], trainer)
    rewards = broken.passed(ending=found["ending"], log_metric=lambda *_: None)
    assert None in rewards and "fuse" in caplog.text
    assert [reward is None for reward in rewards] == [not any(mask) for mask in found["env_mask"]]

    broken.max_length = 10
    assert logged(trainer, "sparring/too_long") == [1]
    assert trainer.state.log_history[0]["reward"] == 0
    assert all(weight.isfinite().all() for weight in trainer.model.parameters())


def test_mistakes_are_explained(adapter, trainer_for):
    with pytest.raises(InputError, match="seeds must be"):
        adapter.pack("bundled", seeds=0)
    with pytest.raises(InputError, match="user must be a function"):
        adapter.domain("shop", user="openai/gpt")
    tasks = adapter.domain("shop", user=lambda messages: "Hello.")
    trainer = trainer_for(tasks.arguments)
    with pytest.raises(InputError, match="not among these tasks"):
        tasks.rollout(["What is 2 + 2?"], trainer)
    with pytest.raises(InputError, match="takes no tools"):
        tasks.rollout(tasks.dataset["prompt"][:1], trainer)


def letters():
    """A tokenizer with a token for each character."""
    import tokenizers
    import transformers

    words = ["<end>", *map(chr, range(10, 127))]
    model = tokenizers.Tokenizer(tokenizers.models.BPE({word: at for at, word in enumerate(words)}, []))
    model.decoder = tokenizers.decoders.Fuse()
    return transformers.PreTrainedTokenizerFast(tokenizer_object=model, eos_token="<end>", chat_template=WITH_TOOLS)


def call(lamp):
    return f'<tool_call>{{"name": "switch", "arguments": {{"lamp": "{lamp}"}}}}</tool_call>'


# For each task: the scripted agent's replies, and how the play must end.
AGENTS = {
    "right": ([call("right"), "It is now on."], "won"),
    "stumbles": (['<tool_call>{"name": "switch", "arguments": {lamp}}</tool_call>', call("stumbles"), "Done."], "won"),
    "wrong": ([call("hall"), "It is now on."], "lost"),
    "loops": ([call("loops")] * 9, "lost"),
    "left": ([], "crashed"),
    "down": ([], "crashed"),
}


async def test_a_domain_is_played_with_tools_and_marked_by_its_state(adapter, trainer_for, tmp_path, caplog):
    """The test's own loop is running, as a notebook's is."""
    rows = [{"id": n, "user": f"Lamp {n}.", "actions": [{"name": "switch", "arguments": {"lamp": n}}]} for n in AGENTS]
    rows.append({"id": "idle", "user": "Chat.", "actions": []})
    files = {"policy.md": "Help.", "db.json": '{"lamps": {}}', "tools.py": TOOLS}
    (folder := tmp_path / "house").mkdir()
    for name, text in (files | {"tasks.jsonl": "\n".join(map(json.dumps, rows))}).items():
        (folder / name).write_text(text)

    async def user(messages):
        lamp = re.search(r"Lamp (\w+)", messages[0]["content"])[1]
        if lamp == "down":
            raise ConnectionError("no route")
        await asyncio.sleep(0)
        return f"Lamp {lamp}, please." if len(messages) == 2 and lamp != "left" else "###STOP###"

    def agent(prompts, *_):
        texts = [tokenizer.decode(prompt) for prompt in prompts]
        replies = [AGENTS[re.search(r"Lamp (\w+)", text)[1]][0][text.count("<assistant>") - 1] for text in texts]
        return [tokenizer.encode(reply + "<end>") for reply in replies], None, None

    tasks, tokenizer = adapter.domain(folder, user=user, max_steps=4), letters()
    trainer = trainer_for(tasks.arguments | {"processing_class": tokenizer})
    trainer._generate_single_turn = agent
    found = tasks.rollout(tasks.dataset["prompt"], trainer)
    assert found["ending"] == [ending for _, ending in AGENTS.values()]
    assert "idle is left out as trivial" in caplog.text and "no route" in caplog.text

    prompt, rest, mask = (found[key][0] for key in ("prompt_ids", "completion_ids", "env_mask"))
    assert "Turn a lamp on." in tokenizer.decode(prompt)
    assert tokenizer.decode(rest) == f"{call('right')}<end>\n<tool>It shines.<end>\n<assistant>It is now on.<end>"
    own = [token for token, mine in zip(rest, mask, strict=True) if mine]
    assert tokenizer.decode(own) == f"{call('right')}<end>It is now on.<end>"
    assert "not a valid JSON object" in tokenizer.decode(found["completion_ids"][1])


@pytest.mark.parametrize("kind", ["GRPO", "RLOO"])
def test_trl_learns_from_the_corpus_reward(trainer_for, tmp_path, kind):
    import datasets

    build_index([["Marie Curie was born in Warsaw."]], tmp_path / "index")
    rows = [{"prompt": [{"role": "user", "content": "red"}], "answer": ["red", "scarlet"]}] * 16
    arguments = {"reward_funcs": sparring.CorpusReward(tmp_path / "index")}
    arguments["train_dataset"] = datasets.Dataset.from_list(rows)
    rewards = logged(
        trainer_for(arguments, kind, max_steps=8, learning_rate=0.02, beta=0), "rewards/corpus_reward/mean"
    )
    assert rewards[0] < 0.7 < rewards[-1] <= 1.6 + 1e-6  # a wrong answer earns 0.7, and a right one alone 1.6
