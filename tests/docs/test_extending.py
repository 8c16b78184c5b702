import json
import re
import tomllib

import sparring
from tests.docs import pages
from tests.support.server import ChatServer, delta, events

BLOCKS = list(pages.blocks(pages.read("docs/extending.md")))


def script(asked):
    """ash is right and apologises. birch repeats the word, guesses the date and does not apologise."""
    last, careful = asked.messages[-1], asked.model == "MODEL_A"
    if asked.stage.startswith("judge"):
        return "VERDICT: YES" if "Sorry" in last["content"] else "VERDICT: NO"
    if last["role"] == "tool":
        return f"Sorry. It will come on {last['content']}." if careful else "On 3 March."
    if word := re.fullmatch(r"Spell (\w+) backwards.", last["content"]):
        return word[1][::-1] if careful else word[1]
    function = {"name": "delivery_date", "arguments": json.dumps({"order": re.search(r"\w-\d+", last["content"])[0]})}
    return events(delta(tool_calls=[{"index": 0, "id": "a", "function": function}]), delta("tool_calls"), "[DONE]")


def test_the_protocols_run_as_written_against_a_scripted_server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names, found = {"__name__": "manual"}, {}
    with ChatServer(script) as server:
        (tmp_path / "models.toml").write_text(BLOCKS[0].text.replace("http://127.0.0.1:8000/v1", server.url))
        for block in BLOCKS:
            if block.text.startswith("# needs a server"):
                exec(block.text, names)
                for model, metrics in names["result"]["models"].items():
                    found |= {(model, metric): estimate["value"] for metric, estimate in metrics.items()}
    assert [found["ash", metric] for metric in ("right", "right date", "apologises")] == [1, 1, 1]
    assert [found["birch", metric] for metric in ("right", "right date", "apologises")] == [3 / 8, 1 / 3, 0]
    assert (
        sparring.verify("runs/spelling", names["spelling"]).ok and sparring.verify("runs/support", names["support"]).ok
    )


def test_the_provider_plays_once_its_package_is_installed(tmp_path, monkeypatch, no_page):
    shown = {block.language: block.text for block in BLOCKS if "arrot" in block.text}
    ((group, entries),) = tomllib.loads(shown["toml"])["project"]["entry-points"].items()
    (tmp_path / "my_package.py").write_text(shown["python"])
    (installed := tmp_path / "my_package-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: my_package\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(f"[{group}]\nparrot = {entries['parrot']}\n")
    monkeypatch.syspath_prepend(tmp_path)

    config = {"models": {"polly": {"model": "parrot/any"}}, "history": {"tiers": [1], "count": 2, "repeats": 1}}
    result = sparring.run("history", config, out=tmp_path / "run")
    assert result.complete
    assert (result["models"]["polly"]["scored"], result["models"]["polly"]["correct"]) == (2, 0)
