"""Is our GRPO gradient the one that TRL's GRPOTrainer gives, on the same multi-turn plays and rewards?

Both have a KL penalty. It uses the tests' small random model, and plays whose turns fit one sequence, which is all
that TRL can hold.

    python -m benchmarks.grpo_parity
"""

import asyncio
import copy
import itertools
import os
import tempfile
from pathlib import Path

os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", TRL_EXPERIMENTAL_SILENCE="1")

import datasets
import torch
import transformers
import trl

from sparring.sandbox import Sandbox
from sparring.train import PROTOCOL
from sparring.train.material import from_pack
from sparring.train.replica import Blueprint, Replica
from sparring.train.steps import Reward, grpo_step
from tests.support import learners

TASKS, GROUP, TEMPERATURE, KL = 4, 6, 0.8, 0.5


def gradient_of(model):
    return torch.cat([weight.grad.flatten() for weight in model.parameters() if weight.requires_grad])


async def ours(folder):
    """The model after two steps, with the plays, the rewards and the gradient of a third."""
    pack = learners.pack(folder / "pack", learners.lamps(lamps=2, turns=2))
    table = learners.config(
        learners.build(folder / "model"), {"temperature": TEMPERATURE}, environments=pack, group=GROUP, kl=KL
    )
    config, seen = learners.resolved(table, folder / "run"), {}

    async def rewarder(step, rollouts):
        seen["plays"] = [rollout.passages[0] for rollout in rollouts]
        seen["rewards"] = [r.tokens if len(r.passages) == 1 and r.passed is not None else None for r in rollouts]
        return [Reward(value) for value in seen["rewards"]]

    async with Sandbox() as box:
        replica = Replica(
            Blueprint(config.models["tiny"], Path(), config.settings, 0, PROTOCOL.templates(), "auto"), box
        )
        learner, tasks = replica.learner, from_pack(config.sources.pack, 0)
        for step in (1, 2, 3):
            if step == 3:
                model, learner.update = copy.deepcopy(learner.parts[0]), lambda: None
            await grpo_step(replica, step, list(itertools.islice(tasks, TASKS)), 0, rewarder)
    return model, learner.parts[1], seen["plays"], seen["rewards"], gradient_of(learner.parts[0])


def theirs(folder, model, tokenizer, plays, rewards):
    starts, found = [play.own.index(True) for play in plays], []
    # We leave an unrewarded play's tokens out of the count too, which TRL does only if they are masked.
    masks = [[int(own and reward is not None) for own in p.own] for p, reward in zip(plays, rewards, strict=True)]
    rollouts = {
        "prompt_ids": [play.tokens[:start] for play, start in zip(plays, starts, strict=True)],
        "completion_ids": [play.tokens[start:] for play, start in zip(plays, starts, strict=True)],
        "env_mask": [mask[start:] for mask, start in zip(masks, starts, strict=True)],
        "logprobs": None,
    }

    class Watch(transformers.TrainerCallback):
        def on_pre_optimizer_step(self, *_, **__):
            found.append(gradient_of(model))

    settings = {"use_cpu": True, "bf16": False, "max_steps": 1, "max_grad_norm": 0, "save_strategy": "no"}
    settings |= {"per_device_train_batch_size": len(plays), "num_generations": GROUP, "temperature": TEMPERATURE}
    tokenizer.pad_token = tokenizer.eos_token
    trainer = trl.GRPOTrainer(
        model,
        reward_funcs=lambda **_: rewards,
        args=trl.GRPOConfig(str(folder / "trl"), report_to="none", beta=KL, **settings),
        train_dataset=datasets.Dataset.from_dict({"prompt": ["red"] * TASKS}),
        processing_class=tokenizer,
        rollout_func=lambda *_: rollouts,
        callbacks=[Watch()],
    )
    for name, weight in model.named_parameters():  # TRL's reference is the adapter as given, and ours the untrained one
        if "lora_B.ref" in name:
            weight.data.zero_()
    trainer.train()
    return found[0]


def main():
    with tempfile.TemporaryDirectory() as scratch:
        model, tokenizer, plays, rewards, gradient = asyncio.run(ours(Path(scratch)))
        other = theirs(Path(scratch), model, tokenizer, plays, rewards)
    error = float((gradient - other).norm() / other.norm())
    print(
        f"{len(plays)} plays, {rewards.count(None)} with no reward. TRL {trl.__version__}: relative error {error:.1e}"
    )
    raise SystemExit(not error < 1e-4)


if __name__ == "__main__":
    main()
