import json
import math

import pytest

import sparring
from sparring.engine.prompts import Prompts
from sparring.models.spec import ModelSpec
from sparring.models.types import Outcome
from sparring.protocols.duel.layout import played_seeds
from sparring.protocols.history.samples import make_samples
from sparring.protocols.history.sources import find_worlds
from sparring.train import PROTOCOL, material
from sparring.train.rollouts import Arena
from sparring.train.steps import Reward, advantages, reward_passes
from sparring.train.suites import held_out_suites
from sparring.train.tasks import HELD_OUT_SEEDS, Instance
from tests.support import learners
from tests.support.server import ChatServer

pytestmark = pytest.mark.usefixtures("no_page")


class Letters:
    """A tokenizer with a token for each character, and 0 to stop."""

    stops = frozenset([0])

    def __init__(self, window=10**5):
        self.window = window

    def encode(self, messages, tools):
        return [ord(letter) for message in messages for letter in message.content + "\0"]

    def decode(self, tokens):
        return "".join(map(chr, tokens))


async def scripted(box, task, replies, window=10**5):
    """One play in which the model writes these texts."""
    left = iter(replies)

    def sampler(prompts, seed):
        return [list(map(ord, next(left)))]

    (rollout,) = await Arena(ModelSpec("local/x"), Letters(window), sampler, box, Prompts(PROTOCOL.templates())).play(
        [task], 0
    )
    return rollout


async def test_a_play_is_shown_and_read_as_in_a_duel(box, tmp_path):
    environment = learners.lamps(lamps=2, turns=7)
    replies = [r"<think>\boxed{red}</think>", "red", r"\boxed{blue} \boxed{\text{red}}", r"\boxed{blue}"]
    replies += [r"\boxed{red}", r"\boxed{blue}"]
    with ChatServer(lambda asked: replies[len(asked.texts("assistant"))]) as server:
        table = {"environments": learners.pack(tmp_path / "pack", environment), "seeds": 1, "check": False}
        models = {"ash": {"model": "chat/ash", "base_url": server.url}}
        duel = await sparring.arun("duel", {"models": models, "duel": table}, out=tmp_path / "duel")
    for hinted in (False, True):
        task = Instance(environment, played_seeds(0, 1)[0], hinted)
        rollout = await scripted(box, task, [reply + "\0" for reply in replies])
        shown = [{"role": message.role, "content": message.content} for message in rollout.messages[:-1]]
        plays = [asked.messages for asked in server.asked if (environment.hint in asked.texts("system")[0]) == hinted]
        assert shown == max(plays, key=len)
        assert rollout.passed == duel["solvers"]["ash"]["solve"]["value"] == 1
        assert rollout.outcomes[:3] == [Outcome.EMPTY, Outcome.UNPARSED, Outcome.ANSWERED]


async def test_a_reply_that_is_cut_off_is_trained_on_but_never_mined(box):
    rollout = await scripted(box, Instance(learners.lamps(turns=2), 0), [r"\boxed{red}", r"\boxed{blue}"])
    (passage,) = rollout.passages
    assert (rollout.passed, rollout.outcomes) == (0, [Outcome.TRUNCATED] * 2)
    own = [token for token, own in zip(passage.tokens, passage.own, strict=True) if own]
    assert Letters().decode(own) == r"\boxed{red}\boxed{blue}"  # and not the stop token that the template added


async def test_a_prompt_beyond_the_context_loses(box):
    rollout = await scripted(box, Instance(learners.lamps(), 0), [], window=50)
    assert (rollout.ending, rollout.passed, rollout.passages) == ("too_long", 0, [])


async def test_a_history_is_marked_by_its_answer(box):
    worlds = find_worlds(["payments"])
    (task,) = material.histories(worlds, [1], 1, "train", 0)
    (sample,) = await make_samples(None, task.world, [task.order])
    right, wrong = [await scripted(box, task, [f"\\boxed{{{given}}}\0"]) for given in (sample.answer, "-77777")]
    assert (right.passed, wrong.passed) == (1, 0)
    assert right.tokens == len(sample.answer) + 9 and len(right.messages) == len(sample.messages) + 1


def test_advantages():
    assert advantages([1, 0, 0, 0]) == pytest.approx([1.5, -0.5, -0.5, -0.5], rel=1e-3)
    assert advantages([1, None, 0]) == pytest.approx([math.sqrt(0.5), 0, -math.sqrt(0.5)], rel=1e-3)
    assert advantages([1, 1, None]) == advantages([0.1] * 3) == advantages([None] * 3) == [0, 0, 0]


def test_grpo_learns_from_the_ids_that_it_sampled(tiny, tmp_path, monkeypatch):
    from sparring.models.learner import Learner

    sample, accumulate, sampled, trained, seeds = Learner.sample, Learner.accumulate, set(), [], []

    def watched_sample(self, prompts, *rest):
        replies = sample(self, prompts, *rest)
        sampled.update(tuple(p + r[: at + 1]) for p, r in zip(prompts, replies, strict=True) for at in range(len(r)))
        return replies

    def watched_accumulate(self, passages, *rest):
        trained.extend(passage for passage, _ in passages)
        return accumulate(self, passages, *rest)

    async def rewarder(step, rollouts):
        seeds.extend(rollout.task.seed for rollout in rollouts[::8])
        return await reward_passes(step, rollouts)

    monkeypatch.setattr(Learner, "sample", watched_sample)
    monkeypatch.setattr(Learner, "accumulate", watched_accumulate)
    pack = learners.pack(tmp_path / "pack", learners.lamps(turns=2))
    table = learners.config(tiny, environments=pack, steps=10, batch=3, learning_rate=0.02, evaluate={"count": 32})
    result = learners.train(table, tmp_path / "run", rewarder)

    own = [tuple(p.tokens[: at + 1]) for p in trained for at, mine in enumerate(p.own) if mine]
    assert own and set(own) <= sampled
    assert any(tokens[-1] == learners.WORDS.index("red blue") for tokens in own)  # no text encodes to it
    assert len(set(seeds)) == 30 and not any(seed in HELD_OUT_SEEDS for seed in seeds)
    found = result["evaluation"]["seeds"]
    assert found["gain"]["low"] > 0 and found["scored"] == found["gain"]["n"] == 32
    assert found["gain"]["value"] == pytest.approx(found["after"]["value"] - found["before"]["value"])
    assert result.to_dict() == json.loads((tmp_path / "run" / "result.json").read_text())


def test_a_kl_penalty_holds_the_learner_near_its_start_and_a_resumed_run_keeps_that_start(tiny, tmp_path):
    pack = learners.pack(tmp_path / "pack", learners.lamps(turns=1))

    def curve(name, kl, steps=8):
        table = learners.config(tiny, environments=pack, steps=steps, kl=kl, learning_rate=0.005)
        return learners.train(table, tmp_path / name, says_blue)["curve"]

    async def says_blue(step, rollouts):
        """Ties are broken, so that every step makes an update."""
        return [Reward(each.messages[-1].content.count("blue") + at / 1000) for at, each in enumerate(rollouts)]

    loose, tight = curve("loose", 1e-6), curve("tight", 20)
    assert loose[0]["kl"] == tight[0]["kl"] == pytest.approx(0, abs=1e-9)
    assert 0 < 3 * tight[-1]["kl"] < max(step["kl"] for step in loose)
    curve("resumed", 20, steps=3)
    assert curve("resumed", 20) == tight
    with pytest.raises(sparring.InputError, match=r"train\.kl was 20\.0 and is now 1\.0"):
        curve("tight", 1)


def test_a_crash_is_no_reward_whatever_the_rewarder_says(tiny, tmp_path):
    async def only_crashes_differ(step, rollouts):
        return [Reward(float(rollout.ending != "crashed"), {"length": rollout.tokens}) for rollout in rollouts]

    pack = learners.pack(tmp_path / "pack", learners.lamps(crashes="self.seed % 2"))
    table = learners.config(tiny, {"max_tokens": 16}, environments=pack, steps=1, batch=4, evaluate={"count": 24})
    result = learners.train(table, tmp_path / "run", only_crashes_differ)
    assert result["outcomes"]["training"]["endings"]["crashed"] and not any(s["updated"] for s in result["curve"])
    assert all(s["measures"]["reward"]["value"] == 1 < s["measures"]["length"]["value"] for s in result["curve"])
    found, crashed = result["evaluation"]["seeds"], result["outcomes"]["evaluation"]["endings"]["crashed"]
    assert found["planned"] - found["scored"] == crashed / 2 > 0 and found["gain"]["value"] == 0
    assert "changed nothing" in result["warnings"][0] and "fuse" in result["warnings"][1]


def test_histories_in_a_mix_of_tiers(tiny, tmp_path):
    evaluate = {"count": 2, "tiers": [1], "worlds": "fleet"}
    table = learners.config(tiny, tiers=[1, 1, 2], worlds=["fleet", "lab"], count=30, group=2, evaluate=evaluate)
    config = learners.resolved(table, tmp_path)
    tasks = list(material.histories(config.sources.worlds, [1, 1, 2], 30, "train", 0))
    (suite,) = held_out_suites(config)
    assert [task.order.tier for task in tasks] == [1, 1, 2] * 10 and len({task.name for task in tasks}) == 30
    assert ({task.world.name for task in tasks}, {task.world.name for task in suite.tasks}) == (
        {"lab"},
        {"fleet"},
    )
    result = learners.train(table, tmp_path)
    assert sum(result["outcomes"]["training"]["endings"].values()) == 8 and not result["faulty"]
    assert result["evaluation"]["history/1"]["scored"] == 2
