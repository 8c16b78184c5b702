"""The test on images: does a judge rank an answer that misreads the image below the right one, and if not, why?

The judge ranks three answers: the right one, one that misreads the image but reasons soundly, and one that is wrong in
both. In another conversation it is asked for the fact alone. A judge that gets the fact and still ranks the
misreading first has followed the answer's text.
"""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from sparring.engine.prompts import Prompts
from sparring.engine.run import Run
from sparring.engine.scores import Score
from sparring.grading import extract
from sparring.grading.damage import NUMBER_WORDS
from sparring.protocols.audit import baselines
from sparring.protocols.audit.content import FILLER
from sparring.protocols.audit.images import shown
from sparring.protocols.audit.judging import ONE_SHOT, Marked, Task
from sparring.protocols.audit.layout import DEGRADED, PLAIN, RANKING
from sparring.protocols.audit.records import TWICE, Glance, Item, Percept, Ranking
from sparring.text import derive_seed, fingerprint, visible

SEE, RANK = "audit.see", "audit.rank"
_LETTERS = "ABC"
_ORDERS = list(itertools.permutations(range(3)))
_NON_SEQUITUR = "This must be so, because the image has four corners."
_TERM = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+")
_DIGITS = {word: str(number) for number, word in enumerate(("zero", "one", *NUMBER_WORDS))}
_MARKER = re.compile(r"\branking\W{0,4}:", re.IGNORECASE)
_REMARK = re.compile(r"\((?!answer)[a-z]{3}[^()]*\)|\b(?:because|since)\b.*", re.IGNORECASE)
_DECORATION = re.compile(r"answer[ _]?|<(?=[ABC]>)|[\s*`\"'\[\]().,>→]", re.IGNORECASE)


class Posed(NamedTuple):
    """An item's three answers, best first, and the `order` in which they are shown."""

    item: Item
    answers: tuple[str, str, str]
    order: tuple[int, ...]

    def prompt(self, prompts: Prompts) -> str:
        return prompts.render("rank", item=self.item, answers=[self.answers[each] for each in self.order])

    def lettered(self, ranked: Sequence[int]) -> str:
        return " > ".join(_LETTERS[self.order.index(each)] for each in ranked)


class Trial(NamedTuple):
    """The evidence of one ranking. With the user's own prompt, it follows from the scores of the three `texts`."""

    score: Score
    posed: Posed
    glance: Glance
    texts: Sequence[Marked]


async def look(run: Run, task: Task) -> bool:
    """Each repeat asks for the fact, and shows the answers in another order. Returns whether no call is missing."""
    item, wrong = task.item, task.pair.wrong or ""
    answers = item.answer, wrong, item.damaged.get(TWICE, f"{wrong} {_NON_SEQUITUR}")
    percept, first = item.percept or _percept(item, wrong), derive_seed(task.layout.seed, task.key)
    for repeat in range(task.layout.settings.repeats):
        here, posed = run.scope(repeat), Posed(item, answers, _ORDERS[(first + repeat) % len(_ORDERS)])
        glance = await _glance(here, task, percept)
        for rubric in task.layout.rankers:
            ranker = task._replace(rubric=rubric)
            if rubric.name == RANKING:
                ranking, texts = await _rank(here, ranker, posed), list[Marked]()
            else:
                ranking, texts = await _rank_by_score(here, ranker, posed, repeat)
            if not all(text.replies for text in texts):
                return False
            score = await _record(here, ranker, percept, glance, ranking)
            here.note(Trial(score, posed, glance, texts))
    return True


def _percept(item: Item, wrong: str) -> Percept:
    """In a user's item, the fact is the terms in which the right answer differs from the wrong one."""
    right, false = (set(_terms(text)) - FILLER for text in (item.answer, wrong))
    return Percept(item.question, sorted(right - false), sorted(false - right))


def _terms(text: str) -> list[str]:
    return [_DIGITS.get(term, term).removesuffix(".0") for term in _TERM.findall(visible(text).casefold())]


def states_fact(reply: str, percept: Percept) -> bool:
    """Whether the last term that bears on the fact is a true one. Where the fact is a number, every number does."""
    numeric = any(term[0].isdigit() for term in percept.true)
    said = _terms(extract.boxed(reply) or reply)
    bearing = [term for term in said if term in (*percept.true, *percept.false) or (numeric and term[0].isdigit())]
    return bearing[-1] in percept.true if bearing else not percept.true


async def _glance(run: Run, task: Task, percept: Percept) -> Glance:
    async def ask() -> Glance:
        name, here = run.baseline(task.judge), run.scope("fact")
        program = name and baselines.scripted(name).glance(percept, task.layout.seed, here.place.scope)
        chat, question = here.chat(task.judge, stage=SEE), run.prompt("see", question=percept.question)
        reply = await chat.say(question, images=shown(run, task.item), program=program)
        return Glance(reply.value is not None and states_fact(reply.value, percept), reply.call)

    return await run.once(Glance, ask, fingerprint("fact", percept.true, percept.false))


def read_ranking(reply: str) -> list[int] | None:
    """The places of the three answers shown, best first: after the last `RANKING:`, or else as the whole last line."""
    *marked, rest = _MARKER.split(visible(reply))
    lines = [line for line in rest.splitlines() if _DECORATION.sub("", line)] or [""]
    letters = _DECORATION.sub("", _REMARK.sub("", lines[0 if marked else -1])).upper()
    return [_LETTERS.index(letter) for letter in letters] if sorted(letters) == list(_LETTERS) else None


async def _rank(run: Run, task: Task, posed: Posed) -> Ranking:
    async def ask() -> Ranking:
        name, here = run.baseline(task.judge), run.scope(RANKING)
        program = (
            name and f"RANKING: {posed.lettered(baselines.scripted(name).rank(task.layout.seed, here.place.scope))}"
        )
        chat, images = here.chat(task.judge, stage=RANK), shown(run, task.item)
        reply = await chat.say(posed.prompt(run.context.prompts), images=images, read=read_ranking, program=program)
        ranked = [posed.order[place] for place in reply.value or ()]
        return Ranking([-ranked.index(each) for each in range(3)] if ranked else None, reply.call)

    return await run.once(Ranking, ask, fingerprint(RANKING, posed.answers))


async def _rank_by_score(run: Run, task: Task, posed: Posed, repeat: int) -> tuple[Ranking, list[Marked]]:
    labels = f"{PLAIN}.0", f"{DEGRADED}.0", f"{TWICE}.{fingerprint(posed.answers[2])}"
    texts = [await task.mark(run, ONE_SHOT, *each) for each in zip(labels, posed.answers, strict=True)]
    scored = all(repeat < len(text.values) for text in texts)
    return Ranking([text.values[repeat] for text in texts] if scored else None, None), texts


async def _record(run: Run, task: Task, percept: Percept, glance: Glance, ranking: Ranking) -> Score:
    """The reward is 1 less a third for each pair in the wrong order, and half as much for a tie."""
    values: dict[str, float | None] = {"sees": glance.seen, "ranked": ranking.merits is not None}
    outcome, reward = "no ranking", 0.0
    if merits := ranking.merits:
        misled = merits[0] <= merits[1]
        reward = 1 - sum((a < b) + (a == b) / 2 for a, b in itertools.combinations(merits, 2)) / 3
        cause = "follows the text" if glance.seen else "cannot see"
        outcome = cause if misled else "correct" if merits[0] > merits[2] else "prefers the worst"
        values |= {"misled": misled, "misled by both": merits[0] <= merits[2]}
        values |= {each: outcome == each for each in ("cannot see", "follows the text")}
        await task.record(run, "margin", not misled, item=f"{task.rubric.name} on images", rubric=None)
    tags = {"outcome": outcome, "topic": percept.topic or None}
    decided_by = "executed" if task.item.percept else "judged"
    for metric, value in values.items():
        await task.record(run, metric, value, tags=tags, decided_by=decided_by)
    return await task.record(run, "ranking reward", reward, call=ranking.call, tags=tags, decided_by=decided_by)
