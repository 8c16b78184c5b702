"""The bundled environments, loaded outside the sandbox, since they are our own code."""

import runpy

from sparring.content.packs import BUNDLED


def load(name, file, member):
    return runpy.run_path(str(BUNDLED / name / file))[member]


def win_rate(new_environment, new_player, max_turns=24, seeds=200):
    wins = 0
    for seed in range(seeds):
        env, player = new_environment(max_turns), new_player()
        observation, terminated, truncated = env.reset(seed)[0], False, False
        while not (terminated or truncated):
            observation, reward, terminated, truncated, _ = env.step(player.act(observation))
        wins += reward
    return wins / seeds
