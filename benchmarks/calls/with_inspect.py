"""The same episodes as an Inspect AI solver, with the environment in process. Arguments as for bare.py."""

import sys

from counter import INSTRUCTIONS, CounterEnv
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import solver


@solver
def play():
    async def solve(state, generate):
        environment, over = CounterEnv(), False
        state.messages = [ChatMessageSystem(content=INSTRUCTIONS)]
        observation, _ = environment.reset(int(state.input_text))
        while not over:
            state.messages.append(ChatMessageUser(content=observation))
            state = await generate(state)
            command = state.output.completion.rpartition("{")[2].rstrip("}")
            observation, state.metadata["reward"], over, _, _ = environment.step(command)
        return state

    return solve


@scorer(metrics=[mean()])
def reward():
    async def score(state, target):
        return Score(value=state.metadata["reward"])

    return score


url, episodes, concurrency = sys.argv[1:]
task = Task([Sample(str(seed)) for seed in range(int(episodes))], solver=play(), scorer=reward())
(log,) = eval(
    task,
    model="openai-api/instant/instant",
    model_base_url=url,
    model_args={"api_key": "none"},
    max_connections=int(concurrency),
    display="none",
)
assert log.status == "success", log.error
