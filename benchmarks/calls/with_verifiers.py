"""The same episodes as a verifiers taskset, with environment and harness in process. Arguments as for bare.py."""

import importlib.metadata
import os
import sys
from pathlib import Path

import aiohttp
import verifiers.v1 as vf
from counter import INSTRUCTIONS, CounterEnv
from verifiers.v1.dialects.chat import message_to_wire

__all__ = ["Counting", "InProcess", "Tasks"]


class Config(vf.TasksetConfig):
    episodes: int = 1


class Task(vf.Task[vf.TaskData, vf.State, vf.TaskConfig]):
    pass


class Tasks(vf.Taskset[Task, Config]):
    def load(self):
        seeds = range(self.config.episodes)
        return (Task(vf.TaskData(name=str(seed), system_prompt=INSTRUCTIONS), self.config.task) for seed in seeds)


class InProcess(vf.Harness[vf.HarnessConfig]):
    APPENDS_SYSTEM_PROMPT = SUPPORTS_RESUME = True
    EXECUTES_CODE = NEEDS_CONTAINER = False
    client = None

    async def launch(self, ctx, trace, runtime, endpoint, secret, mcp_urls, data):
        InProcess.client = InProcess.client or aiohttp.ClientSession()
        system, prompt = self.resolve_prompt(data)
        messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else map(message_to_wire, prompt)
        body = {"model": ctx.model, "messages": [*[{"role": "system", "content": system}] * bool(system), *messages]}
        headers = {"Authorization": f"Bearer {secret}"}
        async with self.client.post(f"{endpoint}/chat/completions", json=body, headers=headers) as response:
            return vf.ProgramResult(int(not response.ok), "", await response.text())


class Local(vf.EnvConfig):
    agent: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())  # the default rents a machine


class Counting(vf.Env[Local]):
    async def run(self, task, agents):
        environment, over = CounterEnv(), False
        observation, _ = environment.reset(int(task.data.name))
        async with agents.agent.interaction(task) as interaction:
            while not over:
                command = (await interaction.turn(observation)).last_reply.rpartition("{")[2].rstrip("}")
                observation, reward, over, _, _ = environment.step(command)
            interaction.trace.record_reward("passed", reward, 1.0)


if __name__ == "__main__":
    url, episodes, concurrency = sys.argv[1:]
    os.environ |= {"PRIME_RUNS_MODE": "disabled", "NO_KEY": "none", "HOME": str(Path.cwd())}
    (command,) = importlib.metadata.entry_points(group="console_scripts", name="vf-eval")
    local = ["--no-push", "--no-rich", "--client.base-url", url, "--client.api-key-var", "NO_KEY"]
    command.load()(["with-verifiers", "-m", "instant", "--env.taskset.episodes", episodes, "-c", concurrency, *local])
