"""The bundled environments, loaded outside the sandbox, since they are our own code."""

import runpy

from sparring.content.packs import BUNDLED


def load(name, file, member):
    return runpy.run_path(str(BUNDLED / name / file))[member]


def episode(env, player, seed):
    """The observations and commands, by turns, and the last reward."""
    texts, terminated, truncated = [env.reset(seed)[0]], False, False
    while not (terminated or truncated):
        texts.append(player.act(texts[-1]))
        observation, reward, terminated, truncated, _ = env.step(texts[-1])
        texts.append(observation)
    return texts, reward


def win_rate(new_environment, new_player, max_turns=24, seeds=200, level=1):
    return sum(episode(new_environment(max_turns, level), new_player(), seed)[1] for seed in range(seeds)) / seeds
