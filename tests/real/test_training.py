"""SFT, then multi-turn GRPO from that adapter, then a duel with the result, all on the real model."""

import asyncio
import json

import pytest

from sparring.protocols.planning import Order
from sparring.train.plan import plan_training
from sparring.train.runner import follow
from sparring.train.steps import reward_passes
from tests.real.episodes import play
from tests.support import learners
from tests.support.shared import ROOT

pytestmark = [pytest.mark.real_model, pytest.mark.usefixtures("no_page")]


@pytest.fixture(autouse=True)
def one_thread(weights):
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def test_sft_then_grpo_then_play(weights, tmp_path, monkeypatch):
    from sparring.models.learner import Learner

    accumulate, trained, rollouts = Learner.accumulate, [], []

    def watched(self, passages, temperature):
        for passage, _ in passages:
            own = [token for token, mine in zip(passage.tokens, passage.own, strict=True) if mine]
            trained.append((passage, self.decode(own), self.decode(passage.tokens)))
        return accumulate(self, passages, temperature)

    monkeypatch.setattr(Learner, "accumulate", watched)
    turns = [("user", r"Say \boxed{a}"), ("assistant", r"\boxed{a}"), ("user", "Now b."), ("assistant", r"\boxed{b}")]
    (tmp_path / "rows.jsonl").write_text(json.dumps({"messages": [{"role": r, "content": c} for r, c in turns]}))
    table = learners.config(weights, conversations=tmp_path / "rows.jsonl", batch=1, learning_rate=2e-4)
    first, second = learners.train(table, tmp_path / "sft")["curve"]
    assert second["loss"] < first["loss"]
    assert [own for _, own, _ in trained] == [r"\boxed{a}<|im_end|>\boxed{b}<|im_end|>"] * 2

    async def rewarder(step, played):
        rollouts.extend(played)
        return await reward_passes(step, played)

    trained.clear()
    spec = {"adapter": tmp_path / "sft" / "adapter", "max_tokens": 8, "temperature": 0.7}
    pack = ROOT / "benchmarks" / "passwords"
    table = learners.config(weights, spec, environments=pack, batch=1, group=4, learning_rate=2e-4)
    result = asyncio.run(follow(plan_training(Order("train", table, tmp_path / "grpo")), rewarder))
    assert any(step["updated"] for step in result["curve"])
    won = next(r for r in rollouts if r.passed and any(passage is r.passages[0] for passage, _, _ in trained))
    ((own, whole),) = [(own, whole) for passage, own, whole in trained if passage is won.passages[0]]
    _, _, reply, observation, last_reply = (message.content for message in won.messages)
    assert own == f"{reply}<|im_end|>{last_reply}<|im_end|>" and observation in whole
    assert not learners.weights_of(tmp_path / "grpo" / "adapter").equal(learners.weights_of(spec["adapter"]))

    duel = play({"model": f"local/{weights}", "adapter": result["adapter"], "max_tokens": 2}, tmp_path)
    assert duel.complete and duel["players"]["smol"]["served"] == [f"{weights} + {result['adapter']}"]
