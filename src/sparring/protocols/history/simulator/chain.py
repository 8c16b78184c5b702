"""The question of a level: a chain of what-ifs, in which each figure decides which entry is struck out next."""

import re
from random import Random

from sparring.protocols.history.simulator.question import FORMAT, Operator, Parts, Question, Step
from sparring.protocols.history.simulator.view import View
from sparring.protocols.history.simulator.world import World

_CHOICES = 3
_OPENING = "Follow these steps in order."
_LONE_OPENING = "Use the log as finally amended."
OPENINGS = (_OPENING, _LONE_OPENING)
_RULES = (
    " Start from the log as finally amended. An entry that a step strikes out never happened, in all later steps: "
    "replay the history without every entry struck out so far, and skip any entry whose conditions are then not met."
)
_TAKE = "Step {number}. Take the {measure} of {name} at the end of {when}."
_STRIKE = " Drop any minus sign and divide by 3. If the remainder is 0, strike out #{0}; if 1, #{1}; if 2, #{2}."
_ENDING = "What do the figures that the steps take add up to, each with its sign?"
_LONE = _LONE_OPENING + " What is the {measure} of {name} at the end of {when}?"
_STEP = re.compile(r"(?:Step \d+\. Take|What is) the (.+) at the end of \D+(\d+)[.?](.*)")


def _total(view: View, q: Question) -> Parts:
    total, current, struck = 0, view, set()
    for number, step in enumerate(q.steps, 1):
        figure = current.replay.closings(step.measure.name, step.name)[step.time]
        view.note(f"step {number} takes the figure {figure}")
        total += figure
        if step.choices:
            struck.add(step.choices[abs(figure) % _CHOICES])
            left = (entry for entry in view.books.counted if entry.number not in struck)
            current = view.what_if(left, q.steps[number].time)
    return (total,)


CHAIN = Operator("chain", "counterfactual", (_ENDING,), "sum", "counted", _total, frozenset())


def draw_chain(view: View, length: int, rng: Random) -> Question:
    """The steps go round the most varied values, and each strikes out an entry that moves the next step's value."""
    world, books = view.world, view.books
    values = [(measure, name) for measure in world.measures for name in books.cast[measure.of]]
    values.sort(key=lambda value: -len(set(view.replay.closings(value[0].name, value[1]))))
    varied = values[: max(2, len(values) // 2)]
    rng.shuffle(varied)
    steps: list[Step] = []
    choices: list[int] = []
    for index in range(length):  # from the last step to the first
        measure, name = varied[index % len(varied)]
        time = _telling_time(view.replay.closings(measure.name, name), rng)
        steps.insert(0, Step(measure, name, time, choices))
        offered = {number for step in steps for number in step.choices}
        moving = [change.number for change in view.steps(measure, name) if change.time <= time]
        fresh = [number for number in moving if number not in offered]
        if len(fresh) < _CHOICES:
            fresh = [number for number in view.by_number if number not in offered]
        choices = rng.sample(fresh if len(fresh) >= _CHOICES else list(view.by_number), _CHOICES)
    return Question(steps=steps)


def _telling_time(closings: list[int], rng: Random) -> int:
    """A late period whose figure is rare. A common one is often a cap or a floor, which needs no replay to guess."""
    late = range(len(closings) * 4 // 5, len(closings))
    return min(rng.sample(late, len(late)), key=lambda time: closings.count(closings[time]))


def chain_text(world: World, q: Question) -> str:
    if len(q.steps) == 1:
        (step,) = q.steps
        lone = _LONE.format(measure=step.measure.noun, name=step.name, when=world.when(step.time))
        return f"{lone}{FORMAT}number}}, in digits."
    lines = [_OPENING + _RULES]
    for number, step in enumerate(q.steps, 1):
        take = _TAKE.format(number=number, measure=step.measure.noun, name=step.name, when=world.when(step.time))
        lines.append(take + (_STRIKE.format(*step.choices) if step.choices else ""))
    return "\n".join([*lines, _ENDING]) + f"{FORMAT}{CHAIN.form}}}, with numbers in digits."


def read_chain(world: World, text: str) -> Question:
    """The question that `chain_text` worded."""
    values = {
        f"{measure.noun} of {name}": (measure, name)
        for measure in world.measures
        for name in world.kinds[measure.of].names
    }
    steps = [
        Step(*values[value], int(time), [int(number) for number in re.findall(r"#(\d+)", strike)])
        for value, time, strike in _STEP.findall(text)
    ]
    return Question(steps=steps)
