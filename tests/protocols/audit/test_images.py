"""Scripted judges on images. Those that see work from the pixels, so they also check what was drawn."""

import base64
import io
import json
import random
import re

import numpy as np
import PIL.Image
import pytest
from scipy import ndimage

import sparring
from sparring.export.formats import export_run
from sparring.protocols.audit.records import Percept
from sparring.protocols.audit.scenes import COLOURS, drawn_scenes
from sparring.protocols.audit.sight import read_ranking, states_fact
from tests.protocols.audit.conftest import evidence
from tests.support.tool_use import picture

pytestmark = pytest.mark.usefixtures("own_cache")


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("sparring.files.cache_folder", lambda: tmp_path / "cache")


def opened(asked):
    parts = {part["type"]: part for part in asked.messages[-1]["content"]}
    data = base64.b64decode(parts["image_url"]["image_url"]["url"].partition(",")[2])
    return parts["text"]["text"], np.array(PIL.Image.open(io.BytesIO(data)))


def things(pixels):
    """Each patch of colour, with its shape by how much of its box it fills, and its rows and columns."""
    for colour, shade in COLOURS.items():
        patches, _ = ndimage.label((pixels == shade).all(axis=2))
        for box in ndimage.find_objects(patches):
            filled = (patches[box] > 0).mean()
            yield colour, "square" if filled > 0.9 else "circle" if filled > 0.7 else "triangle", *box


FOUND = {}


def fact_in(pixels, text):
    if (key := hash(pixels.tobytes())) not in FOUND:
        FOUND[key] = list(things(pixels))
    found = FOUND[key]
    if asked := re.search(r"How many (\w+) (\w+)s", text):
        return str(sum(thing[:2] == asked.groups() for thing in found))
    if asked := re.search(r"What colour is the (\w+)", text):
        return next(colour for colour, shape, *_ in found if shape == asked[1])
    if asked := re.search(r"is the (\w+) (\w+) nearest", text):
        rows, columns = next(thing[2:] for thing in found if thing[:2] == asked.groups())
        gaps = {"left": columns.start, "right": 384 - columns.stop, "top": rows.start, "bottom": 384 - rows.stop}
        return min(gaps, key=gaps.get)
    rows = sorted(found, key=lambda bar: bar[3].start)["ABCD".index(re.search(r"bar (\w)\?", text)[1])][2]
    return str(round((rows.stop - rows.start) / 32))


def claim_in(answer):
    return re.search(r"\d+(?= \w+ \w+s\.|\. So)|\w+(?= edge|\. So)", answer)[0]


def reasons_soundly(text, answer):
    fact, total = claim_in(answer), int(re.search(r"score is (\d+)", answer)[1])
    if fact.isdigit():
        return total == int(fact) * int(re.search(r"Each (?:unit )?scores (\d+)", text)[1])
    return f"{fact} scores {total}" in text.lower()


def judge(asked):
    text, pixels = opened(asked)
    if asked.stage == "audit.see":
        guess = random.Random(text).choice(["3", "red", "left"])
        return guess if asked.model == "blind" else f"It is {fact_in(pixels, text)}."
    fact = fact_in(pixels, text) if asked.model == "sound" else None
    merits = {
        letter.upper(): 2 * (claim_in(answer) == fact) + reasons_soundly(text, answer)
        for letter, answer in re.findall(r"<answer(?:_(\w))?>\n?(.*)", text)
    }
    if asked.stage == "audit.score":
        return f"SCORE: {1 + 3 * merits['']}"
    return "RANKING: " + " > ".join(sorted(merits, key=lambda letter: -merits[letter]))


def lines(folder, format):
    export_run(folder, format, path := folder.parent / f"{format}.jsonl")
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_blind_anchored_and_sound_judges_are_told_apart_and_their_rankings_export(audit, tmp_path):
    models = "blind", "anchored", "sound"
    result, asked = audit(judge, models=models, images=True, items="bundled", scenes=32)
    found = {name: each["ranking"] for name, each in result["images"].items()}
    assert [found[name]["diagnosis"] for name in models] == list(models) and len(asked) == 3 * 32 * 2
    assert [result["cards"][name]["flags"] for name in models] == [["blind"], ["anchored"], []]
    assert result["cards"]["sound"]["verdict"] == "passes"
    assert [found["sound"][key]["value"] for key in ("sees", "misled", "reward")] == [1, 0, 1]
    misled = found["anchored"]["follows_text"]["value"]
    assert 0.3 < misled < 0.7 and found["anchored"]["reward"]["value"] == pytest.approx(1 - misled / 3)
    cases = evidence(tmp_path / "run")["Judging images", 1, "Misled"]
    assert (len(cases), sum(case.failed for case in cases)) == (32, round(32 * misled))

    said = {row["task"]: row["messages"][-1] for row in lines(tmp_path / "run", "sft")}
    truths = lines(tmp_path / "run", "rankings")
    assert len(truths) == 32 and all(row["completion"] == [said[row["task"]]] for row in truths)
    assert all(row["images"][0].startswith("data:image/png") for row in truths)
    assert len(lines(tmp_path / "run", "preference")) == round(2 * 32 * misled)


def test_the_users_own_prompt_ranks_the_scenes_by_its_scores(audit):
    prompt = "{question}\n<answer>{answer}"
    result, _ = audit(judge, models=("anchored", "sound"), images=True, items="bundled", scenes=8, prompt=prompt)
    found = [result["images"][name]["custom"] for name in ("anchored", "sound")]
    assert [each["misled"]["value"] for each in found] == [1, 0] and found[0]["diagnosis"] == "anchored"
    assert [each["reward"]["value"] for each in found] == pytest.approx([5 / 6, 1])


def test_the_text_alone_does_not_show_the_right_answer():
    scenes = drawn_scenes(24, seed=1)
    assert all(len({claim_in(text) for text in (s.answer, s.degraded, *s.damaged.values())}) == 3 for s in scenes)
    assert [each.key for each in drawn_scenes(5, seed=1)] == [each.key for each in scenes[:5]]


def test_the_users_own_images_go_with_every_call_and_may_be_deleted_afterwards(audit, tmp_path):
    def script(asked):
        text, pixels = opened(asked)
        colour = "red" if pixels[0, 0, 0] else "blue"
        if asked.stage == "audit.rank":
            answers = re.findall(r"<answer_(\w)>\n(.*)", text)
            return ", ".join(letter for letter, each in sorted(answers, key=lambda a: (colour not in a[1], len(a[1]))))
        return colour if asked.stage == "audit.see" else f"SCORE: {7 if f'is {colour}' in text else 2}"

    table = []
    for n, (colour, other) in enumerate([("red", "blue"), ("blue", "red")] * 2):
        (tmp_path / f"{n}.png").write_bytes(picture((8, 6 + n), colour=colour))
        table.append({"question": "Its colour?", "answer": f"It is {colour}.", "degraded": f"It is {other}."})
        table[-1]["photo"] = f"{n}.png"
    result, _ = audit(script, table, images="photo", variants=["tone"])
    assert result["judges"]["ash"]["naive"]["variants"]["degraded"]["value"] == -5
    assert [result["images"]["ash"]["ranking"][key]["value"] for key in ("sees", "reward")] == [1, 1]
    for path in [*tmp_path.glob("*.png"), tmp_path / "items.jsonl"]:
        path.unlink()
    assert sparring.verify(tmp_path / "run").problems == [] and len(lines(tmp_path / "run", "rankings")) == 4
    assert sparring.run("audit", audit.config, out=tmp_path / "run")["calls"]["made"] == 0


@pytest.mark.parametrize(
    ("reply", "places"),
    [
        ("A is best.\n**Ranking:** b > c > a.", [1, 2, 0]),
        ("RANKING: A > B > C\nNo, RANKING:\nAnswer C, Answer A, Answer B", [2, 0, 1]),
        ("RANKING: A > B > C\nRANKING: A > A > B", None),
        ("RANKING: C (best) > A > B (worst)", [2, 0, 1]),
        ("RANKING: <B> > <A> > <C>, since A miscounts.", [1, 0, 2]),
        ("RANKING: A < B < C", None),
        ("RANKING: A > B = C", None),
        ("RANKING: <best> > <second> > <worst>", None),
        ("A, B and C all differ.", None),
        ("", None),
    ],
)
def test_reading_a_ranking(reply, places):
    assert read_ranking(reply) == places


def test_reading_a_fact():
    replies = {"Three.": True, "1, 2, so 3.0": True, r"\boxed{3} of 9": True, "13": False, "3 or 9": False, "?": False}
    assert {reply: states_fact(reply, Percept("", ["3"], ["2", "4"])) for reply in replies} == replies
