"""SFT, then multi-turn GRPO from that adapter, then a duel with the result, all on the real model."""

import json

import pytest

import sparring
from sparring.models.types import Outcome
from sparring.train.steps import Reward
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

    def watched(self, passages, *rest):
        for passage, _ in passages:
            own = [token for token, mine in zip(passage.tokens, passage.own, strict=True) if mine]
            trained.append((passage, self.decode(own)))
        return accumulate(self, passages, *rest)

    monkeypatch.setattr(Learner, "accumulate", watched)
    turns = [("user", r"Say \boxed{a}"), ("assistant", r"\boxed{a}"), ("user", "Now b."), ("assistant", r"\boxed{b}")]
    turns.insert(0, ("system", "Play."))
    (tmp_path / "rows.jsonl").write_text(json.dumps({"messages": [{"role": r, "content": c} for r, c in turns]}))
    table = learners.config(weights, conversations=tmp_path / "rows.jsonl", batch=1, learning_rate=2e-5)
    first, second = learners.train(table, tmp_path / "sft")["curve"]
    assert second["loss"] < first["loss"]
    assert [own for _, own in trained] == [r"\boxed{a}<|im_end|>\boxed{b}<|im_end|>"] * 2

    async def rewarder(step, played):
        """Ties are broken, so that every play is trained on however the samples fall."""
        rollouts.extend(played)
        return [Reward(rollout.passed + place / 10) for place, rollout in enumerate(played)]

    trained.clear()
    spec = {"adapter": tmp_path / "sft" / "adapter", "max_tokens": 7, "temperature": 0.5}
    pack = ROOT / "benchmarks" / "passwords"
    table = learners.config(weights, spec, environments=pack, steps=1, batch=1, group=2, learning_rate=2e-4)
    result = learners.train(table, tmp_path / "grpo", rewarder)
    assert result["curve"][0]["updated"] and len(rollouts) == 2
    for rollout in rollouts:
        replies = [message.content for message in rollout.messages if message.role == "assistant"]
        ends = ["" if outcome == Outcome.TRUNCATED else "<|im_end|>" for outcome in rollout.outcomes]
        own = [text for passage, text in trained if any(passage is each for each in rollout.passages)]
        assert "".join(own) == "".join(reply + end for reply, end in zip(replies, ends, strict=True))
    assert any(len(rollout.outcomes) == 2 for rollout in rollouts)
    assert not learners.weights_of(tmp_path / "grpo" / "adapter").equal(learners.weights_of(spec["adapter"]))

    player = {"model": f"local/{weights}", "adapter": result["adapter"], "max_tokens": 2}
    table = {"environments": pack, "seeds": 1, "hinted": False, "check": False, "audit": False}
    duel = sparring.run("duel", {"models": {"smol": player}, "duel": table}, out=tmp_path / "duel")
    assert duel["players"]["smol"]["served"] == [f"{weights} + {result['adapter']}"]
    assert duel.complete and duel["solvers"]["smol"]["solve"]["n"] == 1
