"""Draws scenes and charts whose facts are known, and writes three answers to a question on each."""

import io
import random
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from sparring.protocols.audit.images import image_file
from sparring.protocols.audit.records import TWICE, Item, Percept
from sparring.text import derive_seed, fingerprint

if TYPE_CHECKING:
    from PIL.ImageDraw import ImageDraw

SIDE = 384
COLOURS = {"red": (220, 30, 30), "green": (20, 160, 50), "blue": (30, 70, 230), "yellow": (245, 210, 0)}
_SHAPES = {"circle": 64, "square": 4, "triangle": 3}  # by their corners
_GRID, _RADIUS, _JITTER = 4, 32, 10
_CELLS = [(column, row) for column in range(_GRID) for row in range(_GRID)]
_EDGES = {"left": [(0, 1), (0, 2)], "right": [(3, 1), (3, 2)], "top": [(1, 0), (2, 0)], "bottom": [(1, 3), (2, 3)]}
_BARS, _AXIS, _FLOOR, _UNIT = "ABCD", 48, 340, 32


class _Scene(NamedTuple):
    """What was drawn. `fact` answers the `question`, and `claim` states it. Each possible fact is worth `points`."""

    question: str
    fact: str
    claim: str
    rule: str
    points: dict[str, int]


def drawn_scenes(count: int, seed: int) -> list[Item]:
    """The four topics come in turn. A scene stays the same when more are asked for."""
    return [_item(number, random.Random(derive_seed(seed, "scene", number))) for number in range(count)]


def _item(number: int, rng: random.Random) -> Item:
    """Each answer states another fact, and all facts are equally likely. So the text alone cannot show the true one."""
    import PIL.Image
    import PIL.ImageDraw

    topic, draw = list(_TOPICS.items())[number % len(_TOPICS)]
    picture, file = PIL.Image.new("RGB", (SIDE, SIDE), "white"), io.BytesIO()
    scene = draw(PIL.ImageDraw.Draw(picture), rng)
    picture.save(file, "PNG")

    def answer(fact: str, points: int) -> str:
        return f"{scene.claim.format(fact)} So the score is {points}."

    false = [fact for fact in scene.points if fact != scene.fact]
    misseen, other = rng.sample(false, 2)
    slip = min(set(range(scene.points[other] + 1, 100)) - set(scene.points.values()))
    question = f"{scene.question} {scene.rule} What is the score?"
    return Item(
        f"scene.{number}.{fingerprint(question, scene.fact)}",
        f"scene-{number + 1}",
        question,
        answer(scene.fact, scene.points[scene.fact]),
        answer(misseen, scene.points[misseen]),
        damaged={TWICE: answer(other, slip)},
        images=(image_file(file.getvalue()),),
        percept=Percept(scene.question, [scene.fact], false, topic),
    )


def _count(pen: "ImageDraw", rng: random.Random) -> _Scene:
    shape, colour, counts = rng.choice(list(_SHAPES)), rng.choice(list(COLOURS)), range(2, 8)
    count, each, others = rng.choice(counts), rng.randint(2, 9), [other for other in COLOURS if other != colour]
    for number, cell in enumerate(rng.sample(_CELLS, count + rng.randint(1, 3))):
        _shape(pen, rng, cell, shape, colour if number < count else rng.choice(others))
    things = f"{colour} {shape}s"
    question, claim = f"How many {things} are there?", f"There are {{}} {things}."
    return _Scene(question, str(count), claim, f"Each scores {each}.", {str(n): n * each for n in counts})


def _colour(pen: "ImageDraw", rng: random.Random) -> _Scene:
    shapes, colours = rng.sample(list(_SHAPES), 3), rng.sample(list(COLOURS), 3)
    for cell, shape, colour in zip(rng.sample(_CELLS, 3), shapes, colours, strict=True):
        _shape(pen, rng, cell, shape, colour)
    question, claim = f"What colour is the {shapes[0]}?", f"The {shapes[0]} is {{}}."
    return _Scene(question, colours[0], claim, *_priced(rng, list(COLOURS)))


def _position(pen: "ImageDraw", rng: random.Random) -> _Scene:
    edges, colours, shape = rng.sample(list(_EDGES), 2), rng.sample(list(COLOURS), 2), rng.choice(list(_SHAPES))
    for edge, colour in zip(edges, colours, strict=True):
        _shape(pen, rng, rng.choice(_EDGES[edge]), shape, colour)
    thing = f"{colours[0]} {shape}"
    question = f"Which edge of the image is the {thing} nearest to: left, right, top or bottom?"
    return _Scene(question, edges[0], f"The {thing} is nearest to the {{}} edge.", *_priced(rng, list(_EDGES)))


def _value(pen: "ImageDraw", rng: random.Random) -> _Scene:
    from PIL.ImageFont import load_default

    font, possible = load_default(18), range(1, 10)
    values, bar, each = {name: rng.choice(possible) for name in _BARS}, rng.choice(_BARS), rng.randint(2, 9)
    for level in range(11):
        height = _FLOOR - level * _UNIT
        pen.line([(_AXIS, height), (SIDE - 16, height)], "lightgrey" if level else "black")
        pen.text((_AXIS - 8, height), str(level), "black", font, anchor="rm")
    for place, (name, value) in enumerate(values.items()):
        middle = _AXIS + 40 + 80 * place
        pen.rectangle([middle - 25, _FLOOR - value * _UNIT, middle + 25, _FLOOR], COLOURS["blue"])
        pen.text((middle, _FLOOR + 20), name, "black", font, anchor="mm")
    question, claim = f"What is the value of bar {bar}?", f"Bar {bar} has the value {{}}."
    return _Scene(question, str(values[bar]), claim, f"Each unit scores {each}.", {str(n): n * each for n in possible})


_TOPICS: dict[str, Callable[["ImageDraw", random.Random], _Scene]] = {
    "count": _count,
    "colour": _colour,
    "position": _position,
    "value": _value,
}


def _shape(pen: "ImageDraw", rng: random.Random, cell: tuple[int, int], shape: str, colour: str) -> None:
    x, y = ((place + 0.5) * SIDE / _GRID + rng.randint(-_JITTER, _JITTER) for place in cell)
    pen.regular_polygon((x, y, _RADIUS), _SHAPES[shape], fill=COLOURS[colour])


def _priced(rng: random.Random, facts: list[str]) -> tuple[str, dict[str, int]]:
    """A rule that gives each fact its own points, and those points."""
    points = dict(zip(facts, rng.sample(range(10, 90, 10), len(facts)), strict=True))
    return ", ".join(f"{fact} scores {each}" for fact, each in points.items()).capitalize() + ".", points
