"""The writer's part of a step: a loss in words, a critique of the prompt, and a rewrite."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sparring.engine.asking import Answer
from sparring.engine.run import Run
from sparring.errors import InputError
from sparring.grading import extract, template
from sparring.grading.fences import fenced_blocks
from sparring.protocols.tune import baselines
from sparring.protocols.tune.judging import Judge, Judged
from sparring.steps.repair import write_and_repair
from sparring.text import shorten

WRITE = "tune.write"
_REMARK = re.compile(r"\W*(sure|certainly|ok(ay)?|of course|here|below|I(.ve| have))\b", re.IGNORECASE)
_LONGEST_CELL = 6000

Group = tuple[str, ...]  # the criteria that one call deals with


class Lesson(NamedTuple):
    """The `examples` that the writer reads. If they are mistakes, `among` are all the verdicts that they came from."""

    examples: Sequence[Judged]
    among: Sequence[Judged] = ()

    def tally(self, criterion: str) -> tuple[int, int, int]:
        """How many verdicts there are, and how many are too high and too low. Mistakes alone invite overcorrection."""
        gaps = [each.gap(criterion) or 0 for each in self.among if criterion in each.item.labels]
        return len(gaps), sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)


def groups(mode: str, criteria: Sequence[str]) -> list[list[Group]]:
    """How the criteria are grouped for the loss, for the critique and for the rewrite."""
    letters = "SSS" if mode == "single" else mode
    return [[(name,) for name in criteria] if letter == "S" else [tuple(criteria)] for letter in letters]


class Writer:
    """One step's conversations. `calls` gathers the last call of each, by title."""

    def __init__(self, run: Run, model: str, judge: Judge, lesson: Lesson, step: int) -> None:
        self.run, self.model, self.judge, self.lesson, self.step = run, model, judge, lesson, step
        self.calls: dict[str, int] = {}
        self._columns = list(lesson.examples[0].item.columns)
        self._variables = self._used(judge.prompt)

    async def draft(self, criteria: Sequence[str]) -> str | None:
        """The next prompt, or None if the writer gave none that can be used."""
        for_loss, for_critique, for_rewrite = groups(self.judge.settings.mode, criteria)
        losses = await self._notes("loss", for_loss, {})
        critiques = await self._notes("critique", for_critique, losses)
        draft = None
        for group in for_rewrite:  # one after the other, since all of them edit one text
            if notes := _about(group, critiques):
                draft = await self._rewrite(draft or self.judge.prompt, group, notes) or draft
        return draft

    async def _notes(self, task: str, among: Sequence[Group], earlier: dict[Group, str]) -> dict[Group, str]:
        async def write(group: Group) -> str | None:
            notes, examples = _about(group, earlier), self._shown(group)
            if not (examples if task == "loss" else notes):
                return None
            tallies = {name: self.lesson.tally(name) for name in group if self.lesson.among}
            request = self._request(task, self.judge.prompt, group, notes=notes, examples=examples, tallies=tallies)
            program = f"A scripted {task}." if self.run.baseline(self.model) else None
            reply = await self.run.scope(task, *group).chat(self.model, stage=WRITE).say(request, program=program)
            self.calls[_title(task, group)] = reply.call
            return reply.value

        written = await self.run.gather(*map(write, among))
        return {group: text for group, text in zip(among, written, strict=True) if text}

    async def _rewrite(self, prompt: str, group: Group, notes: list[str]) -> str | None:
        async def check(reply: Answer[str], _: int) -> str | None:
            self.calls[_title("rewrite", group)] = reply.call
            return reply.value

        drafts = await write_and_repair(
            self.run.scope("rewrite", *group).chat(self.model, stage=WRITE),
            self._request("rewrite", prompt, group, notes=notes),
            read=self._prompt_in,
            check=check,
            feedback=lambda draft, _: None if draft else self._request("repair", prompt, group),
            repairs=1,
            programs=[baselines.rewrite(prompt, self.step) if self.run.baseline(self.model) else None] * 2,
        )
        return drafts[-1]

    def _request(self, task: str, prompt: str, group: Group, **values: object) -> str:
        judge, variables = self.judge, ", ".join(f"{{{column}}}" for column in sorted(self._variables))
        criteria = ", ".join(group)
        return self.run.prompt(
            task, judge=judge, prompt=prompt.strip(), criteria=criteria, variables=variables, **values
        )

    def _shown(self, group: Group) -> list[dict[str, object]]:
        return [
            {
                "texts": {column: shorten(text, _LONGEST_CELL) for column, text in each.item.columns.items()},
                "said": each.verdict.said,
                "marks": [(name, each.spelled(name), each.label(name)) for name in labelled],
            }
            for each in self.lesson.examples
            if (labelled := [name for name in group if name in each.item.labels])
        ]

    def _prompt_in(self, reply: str) -> str | None:
        """The prompt in its element, in a fence or bare, with the same columns as before.

        A bare reply that opens with a remark is sent back, since nothing shows where the remarks end.
        """
        tagged = extract.element(reply, "judge_prompt")
        bare = [] if _REMARK.match(reply) else [reply]
        texts = [tagged] if tagged else [*(block.code for block in fenced_blocks(reply)), *bare]
        return next((text.strip() for text in texts if self._used(text) == self._variables), None)

    def _used(self, prompt: str) -> set[str]:
        """The columns that a prompt uses. One with an unknown variable has one that no table can have."""
        try:
            return set(template.variables(prompt, self._columns, "").values())
        except InputError:
            return {""}


def _about(group: Group, notes: dict[Group, str]) -> list[str]:
    return [text for criteria, text in notes.items() if set(criteria) <= set(group)]


def _title(task: str, group: Group) -> str:
    return f"The {task}" + f" for {', '.join(group)}" * any(group)
