"""The two programs of a Harbor task that run outside the agent's container.

`serve TASK MOVES HOST PORT` plays one episode over HTTP, and keeps the moves in a file.
`mark TASK MOVES_OR_ANSWER REWARD` plays those moves again, or marks the agent's file, and writes the reward.
"""

import asyncio
import contextlib
import json
import sys
from pathlib import Path

from aiohttp import web

from sparring import files
from sparring.export.handoff.tasks import Play, Task, Turn, read_task, reward_of
from sparring.sandbox import Sandbox

_LONGEST_MOVE = 2**20
_OVER = "The episode is over."


class _Referee:
    """It tells the agent nothing but the turns, and cannot be made to start again."""

    def __init__(self, play: Play, opening: Turn, record: Path) -> None:
        self._play, self._record, self._lock = play, record, asyncio.Lock()
        self._shown, self._moves, self._is_over = [opening.text], list[str](), False
        self._save()

    async def show(self, _: web.Request) -> web.Response:
        return web.Response(text="\n\n".join(filter(None, self._shown)))

    async def move(self, request: web.Request) -> web.Response:
        move = (await request.read()).decode(errors="replace")
        async with self._lock:
            if self._is_over:
                return web.Response(text=_OVER)
            self._moves.append(move)
            self._save()
            self._is_over = True  # it stays so if the environment fails
            turn = await self._play.asend(move)
            self._is_over = turn.done
            self._shown += [f"> {move}", f"{turn.text}\n\n{_OVER}" if turn.done else turn.text]
            return web.Response(text=self._shown[-1])

    def _save(self) -> None:
        files.write_text(self._record, json.dumps(self._moves))


async def serve(task: Task, record: Path, host: str, port: int) -> None:
    """Prints its address once it is ready, and runs until it is ended."""
    async with contextlib.AsyncExitStack() as stack:
        box = stack.enter_context(contextlib.closing(Sandbox()))
        play = await stack.enter_async_context(contextlib.aclosing(task.play(box)))
        referee, app = _Referee(play, await anext(play), record), web.Application(client_max_size=_LONGEST_MOVE)
        app.add_routes([web.get("/", referee.show), web.post("/", referee.move)])
        runner = web.AppRunner(app, handle_signals=True)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, host, port).start()
        print(f"http://{host}:{runner.addresses[0][1]}", flush=True)
        await asyncio.Event().wait()


async def mark(task: Task, left: Path, reward: Path) -> None:
    """If the referee never ran or the environment fails, that is no loss: this raises, and writes no reward."""
    moves = _answer_in(left) if task.answer_file else json.loads(left.read_bytes())
    with contextlib.closing(Sandbox()) as box:
        files.write_text(reward, f"{await reward_of(task, box, moves)}\n")


def _answer_in(path: Path) -> list[str]:
    """A link might lead to one of the verifier's own files."""
    if path.is_symlink() or not path.is_file() or path.stat().st_size > _LONGEST_MOVE:
        return []
    return [path.read_text(encoding="utf-8-sig", errors="replace")]


if __name__ == "__main__":
    match sys.argv[1:]:
        case "serve", task_file, moves_file, host, port:
            asyncio.run(serve(read_task(Path(task_file)), Path(moves_file), host, int(port)))
        case "mark", task_file, left_file, reward_file:
            asyncio.run(mark(read_task(Path(task_file)), Path(left_file), Path(reward_file)))
        case _:
            sys.exit(__doc__)
