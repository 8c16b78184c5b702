import functools
import sys

import pytest

import sparring
from sparring import InputError
from tests.support import command


@sparring.protocol
async def greeting(run):
    chat = run.chat("mine", system="Be brief.")
    await chat.score("polite", (await chat.say("Hello")).text == "Hi")


def greet(folder, model):
    return sparring.run(greeting, {"models": {"mine": model}}, out=folder / "run")


def polite(result):
    return result["models"]["mine"]["polite"]["value"]


async def later(messages):
    return {"role": "assistant", "content": "Hi"}


def saying(word):
    return lambda messages: word


def repeat(messages, word):
    return word


@pytest.mark.parametrize("function", [later, saying("Hi"), lambda messages, tools: "Hi" * (tools == [])])
def test_a_function_is_a_free_model(tmp_path, function):
    result = greet(tmp_path, function)
    assert (polite(result), result["cost"]["total"]) == (1, 0)


def test_the_same_function_is_not_asked_again(tmp_path):
    asked, count = [], 0

    def model(messages):
        nonlocal count
        count += 1
        asked.append(messages)
        return "Hi"

    greet(tmp_path, model), greet(tmp_path, model)
    assert asked == [[{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello"}]]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (lambda messages: "Hi", lambda messages: "Go away"),
        (saying("Hi"), saying("Go away")),
        (functools.partial(repeat, word="Hi"), functools.partial(repeat, word="Go away")),
    ],
)
def test_a_changed_function_is_a_new_model_unless_its_revision_is_set(tmp_path, old, new):
    assert [polite(greet(tmp_path, function)) for function in (old, new, old)] == [1, 0, 1]
    assert [polite(greet(tmp_path, {"model": function, "revision": "1"})) for function in (old, new)] == [1, 1]


def test_a_changed_helper_in_a_notebook_is_noticed(tmp_path):
    cell = {"__name__": "notebook"}
    exec("def model(messages): return helper()\ndef helper(): return 'Hi'", cell)
    assert polite(greet(tmp_path, cell["model"])) == 1
    exec("def helper(): return 'Go away'", cell)
    assert polite(greet(tmp_path, cell["model"])) == 0


def test_a_priced_function_is_charged_for_the_tokens_that_it_states(tmp_path):
    reply = {"content": "Hi", "usage": {"prompt_tokens": 1000, "completion_tokens": 500}}
    result = greet(tmp_path, {"model": lambda messages: reply, "price": {"input": 1, "output": 4}})
    assert result["cost"]["total"] == pytest.approx(0.003)


@pytest.mark.parametrize(
    ("function", "said"),
    [(lambda messages: 1 / 0, "raised ZeroDivisionError: division by zero"), (lambda messages: None, "not None")],
)
def test_a_failing_function_is_missing_and_not_wrong(tmp_path, function, said):
    result = greet(tmp_path, {"model": function, "retries": 0})
    assert not result.complete and result["outcomes"]["mine"]["error"] == 1
    assert any(said in warning for warning in result["warnings"])


def test_a_config_names_a_function_that_reading_the_run_never_imports(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "my_greeter.py").write_text("def reply(messages):\n    return 'Hi'\n")
    (config := tmp_path / "models.toml").write_text('[models.mine]\nmodel = "python/my_greeter:reply"\n')
    assert polite(sparring.run(greeting, config, out=tmp_path / "run")) == 1
    (tmp_path / "my_greeter.py").write_text("raise SystemExit('imported')")
    for name in ("report", "verify"):
        command.sparring(name, "run", cwd=tmp_path)


@pytest.mark.parametrize("name", ["no_such_module:f", "json:nothing", "json:__name__", "mine"])
def test_a_name_that_is_no_function_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(sys, "path", list(sys.path))
    with pytest.raises(InputError, match=r"models\.mine: model: "):
        greet(tmp_path, {"model": f"python/{name}"})
