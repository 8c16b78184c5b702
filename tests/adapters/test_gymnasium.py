import importlib
import importlib.util
import json
import threading
import urllib.request

import pytest

from sparring import InputError, SandboxError
from sparring.adapters.playing import pack_instances
from tests.real.conftest import need
from tests.support import echo


@pytest.fixture
def gymnasium():
    need(importlib.util.find_spec("gymnasium"), "gymnasium, from the extra of that name")
    return importlib.import_module("gymnasium")


@pytest.fixture
def make(gymnasium):
    return lambda environment, **options: gymnasium.make(
        "sparring.adapters.gymnasium:sparring/Environment-v0", environment=environment, **options
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("replies", [False, True])
def test_passes_check_env(make, replies):
    from gymnasium.utils.env_checker import check_env

    with make("harbour_lamps", replies=replies) as env:
        check_env(env.unwrapped)


def ask(server, messages):
    request = urllib.request.Request(
        f"{server.url}/chat/completions", json.dumps({"model": "ash", "messages": messages}).encode()
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)["choices"][0]["message"]


@pytest.mark.parametrize("room", ["clean", "quits", "stumbles", "dawdles", "thinks", "peeks"])
def test_replies_score_as_in_a_duel(make, own, room):
    with make(own.pack / room, replies=True, check=False) as env:
        for key in (key for key in own.passed if key.startswith(f"{room}/")):
            observation, _ = env.reset(seed=int(key.split("/")[1]))
            messages, total, over = [{"role": "system", "content": env.unwrapped.system_prompt}], 0, False
            while not over:
                messages.append({"role": "user", "content": observation})
                messages.append(ask(own.server, messages))
                observation, reward, terminated, truncated, _ = env.step(messages[-1]["content"])
                total, over = total + reward, terminated or truncated
            assert total == own.passed[key]
    assert own.shown() == [play for play in own.plays if play[1].startswith(f"Room {room},")]


async def test_bare_commands_inside_a_running_loop(gymnasium, make, tmp_path):
    threads = threading.active_count()
    with make(echo.write(tmp_path / "room", steps=1), hinted=True) as env:
        assert echo.HINT in env.unwrapped.system_prompt
        opening, info = env.reset()
        assert f"seed {info['seed']}." in opening
        assert env.step(f"say {opening.split()[-1][:-1]}") == ("You win.", 1.0, True, False, {"own_reward": 1.0})
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step("again")
    assert threading.active_count() == threads


def test_a_crash_is_an_error_and_the_turn_limit_is_ours(make, tmp_path):
    code = echo.source().replace("self.turn += 1", "1 / len(action)")
    with make(echo.write(tmp_path / "room", code=code, policy=None, details="max_turns = 2")) as env:
        env.reset(seed=1)
        with pytest.raises(SandboxError, match="ZeroDivisionError"):
            env.step("")
        env.reset(seed=1)
        assert [env.step("wait")[1:4] for _ in range(2)] == [(0.0, False, False), (0.0, False, True)]


def test_an_environment_that_shows_its_hint_is_refused_by_every_adapter(make, tmp_path):
    room = echo.write(tmp_path / "leaky", code=echo.source().replace("Room", echo.HINT), policy=None)
    with pytest.raises(InputError, match="'leaky' fails the `hint` check"):
        make(room)
    with pytest.raises(InputError, match="'leaky' fails the `hint` check"):
        pack_instances(str(tmp_path), 1, 0)  # as Inspect and verifiers load a pack
    with make(room, check=False) as env:
        assert echo.HINT in env.reset(seed=0)[0]


def test_a_pack_whose_only_fault_is_a_crash_is_played(own):
    assert [environment.name for environment, _ in pack_instances(str(own.pack / "broken"), 1, 0)] == ["broken"]
