"""Does GRPO lift a small model's pass rate on held-out seeds, where shuffled rewards do not?

Both arms train SmolLM2-135M-Instruct, which tests/real/prepare.py fetches, on the two-turn environment in
passwords/. The control deals each step's rewards out to its plays at random. The same command resumes.

    OMP_NUM_THREADS=1 python benchmarks/grpo.py --out runs/grpo
"""

import argparse
import logging
import random
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import sparring
from sparring.train import PROTOCOL, method
from sparring.train.steps import reward_passes

MODEL = Path.home() / ".cache" / "sparring-tests" / "SmolLM2-135M-Instruct"


async def shuffled_rewards(step, rollouts):
    rewards = await reward_passes(step, rollouts)
    return random.Random(step).sample(rewards, len(rewards))


ARMS = {"grpo": reward_passes, "shuffled": shuffled_rewards}


def config(options):
    return {
        "seed": options.seed,
        "models": {"smol": {"model": f"local/{MODEL}", "max_tokens": 8, "temperature": 0.7, "concurrency": 32}},
        "train": {
            "environments": Path(__file__).parent / "passwords",
            "steps": options.steps,
            "batch": 3,
            "group": 8,
            "learning_rate": 2e-4,
            "save_every": 2,
            "evaluate": {"count": 128},
        },
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    for name, rewarder in ARMS.items():
        started = time.process_time()
        protocol = replace(PROTOCOL, run=partial(method.train, rewarder=rewarder))
        result = sparring.run(protocol, config(options), out=options.out / name)
        print(f"{name}: {result['summary'][0]} {time.process_time() - started:.0f} s of CPU.", flush=True)


if __name__ == "__main__":
    main()
