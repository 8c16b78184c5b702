"""The floor: aiohttp, with the environment in process and nothing recorded. Arguments: URL, episodes, concurrency."""

import asyncio
import sys

import aiohttp
from counter import INSTRUCTIONS, CounterEnv


async def episode(session, seats, url, seed):
    environment, over = CounterEnv(), False
    messages = [{"role": "system", "content": INSTRUCTIONS}]
    observation, _ = environment.reset(seed)
    async with seats:
        while not over:
            messages.append({"role": "user", "content": observation})
            async with session.post(f"{url}/chat/completions", json={"model": "instant", "messages": messages}) as got:
                reply = (await got.json())["choices"][0]["message"]["content"]
            messages.append({"role": "assistant", "content": reply})
            observation, _, over, _, _ = environment.step(reply.rpartition("{")[2].rstrip("}"))


async def main(url, episodes, concurrency):
    seats = asyncio.Semaphore(int(concurrency))
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(episode(session, seats, url, seed) for seed in range(int(episodes))))


asyncio.run(main(*sys.argv[1:]))
