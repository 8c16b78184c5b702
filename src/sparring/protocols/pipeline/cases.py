"""The evidence of a pipeline: each stage of each repeat, in each mode."""

import itertools
import json
from collections.abc import Iterator, Sequence

from sparring.engine.journal import Journal
from sparring.protocols.pipeline import records
from sparring.protocols.pipeline.chains import Chain, modules_of, read_chain, repeat_key, repeats_of
from sparring.protocols.pipeline.records import Marks, PipelineJob, Work, counted
from sparring.protocols.pipeline.settings import Mode
from sparring.protocols.pipeline.summary import MODE_NAMES
from sparring.report.evidence import Case, Pane, Where
from sparring.report.sections import percent
from sparring.results.tables import yes_no
from sparring.text import shorten

_SHORTFALLS_SHOWN, _LONGEST_VALUE = 3, 600


def scored_stages(name: str, mode: Mode) -> Where:
    """The stages of a model's finished repeats, which are the only ones that count."""
    return {"kind": "stage", "model": name, "mode": MODE_NAMES[mode], "repeat finished": "yes"}


def cases(journal: Journal, job: PipelineJob) -> Iterator[Case]:
    return iter(_stages(journal, job))


def _stages(journal: Journal, job: PipelineJob) -> Iterator[Case]:
    for (model, name), repeat, mode in itertools.product(job.config.names.items(), repeats_of(job), job.settings.modes):
        chain = read_chain(journal, job, model, repeat, mode)
        finished = yes_no(len(chain) == len(job.sources.pipeline.stages))
        earlier: Chain = {}
        for stage, work in chain.items():
            score = work.marks.score
            outcome = "no module" if work.source is None else "passed" if score >= job.settings.pass_mark else "failed"
            facets = {"outcome": outcome, "stage": stage, "repeat": str(repeat), "repeat finished": finished}
            yield Case(
                f"{repeat_key(model, repeat)}/{mode}/{stage}",
                f"{name} on {stage}, repeat {repeat} under {MODE_NAMES[mode]}: scored {percent(score)}",
                {**scored_stages(name, mode), **facets},
                [Pane("Result", text=_account(work, earlier), verdict=outcome), *_panes(journal, job, stage, chain)],
            )
            earlier[stage] = work


def _account(work: Work, earlier: Chain) -> str:
    def tried(number: int, attempt: records.Attempt) -> str:
        found = "no usable module" if attempt.visible is None else f"{percent(attempt.visible)} on the visible tests"
        return f"Attempt {number}: {found}{'; this one counts' * (attempt is counted(work.attempts))}."

    lines = [f"Scored {percent(work.marks.score)} on the hidden tests."]
    lines += [tried(*each) for each in enumerate(work.attempts, 1)]
    if work.references:
        lines.append(f"It built on the reference for {', '.join(work.references)}.")
    own = {stage: each.marks.score for stage, each in earlier.items() if stage not in work.references}
    if flawed := [f"{stage} ({percent(score)})" for stage, score in own.items() if score < 1]:
        lines.append(f"It built on its own flawed {', '.join(flawed)}, so the fault may lie there.")
    return "\n".join(lines)


def _panes(journal: Journal, job: PipelineJob, stage: str, chain: Chain) -> Iterator[Pane]:
    work, exam = chain[stage], job.sources.exams[stage]
    if work.source is not None:
        so_far = dict(itertools.islice(chain.items(), list(chain).index(stage) + 1))
        pipeline = job.sources.pipeline
        key = job.sources.marks_key(
            pipeline.stages[len(so_far) - 1], "visible", modules_of(pipeline, so_far, work.references)
        )
        if visible := journal.record(Marks, ("marks", stage, "visible"), key):
            yield _tests("Visible tests", exam.tests.visible, visible)
        yield _tests("Hidden tests", exam.tests.hidden, work.marks, hidden=True)
        yield Pane(f"{stage}.py", text=work.source, form="code")
    yield Pane("The conversation", work.attempts[-1].call)


def _tests(title: str, tests: Sequence[records.Case], marks: Marks, *, hidden: bool = False) -> Pane:
    """The worst tests, and of equals the shortest. Hidden ones have no notes, and only the viewer shows them."""
    marked = zip(marks.scores, tests, marks.notes or itertools.repeat(""), strict=False)
    short = sorted((each for each in marked if each[0] < 1), key=lambda each: (each[0], len(each[1].input)))
    parts = [f"{len(tests) - len(short)} of {len(tests)} got full marks."]
    if marks.failures:
        parts[0] += f" With no score: {', '.join(f'{count} ({kind})' for kind, count in marks.failures.items())}."
    for score, test, note in short[:_SHORTFALLS_SHOWN]:
        call = shorten(f"{test.function}({', '.join(map(repr, json.loads(test.input)))})", _LONGEST_VALUE)
        parts.append(f"{call}\nscored {percent(score)}" + (f": {shorten(note, _LONGEST_VALUE)}" if note else ""))
    shown, private = (parts[:1], parts[1:]) if hidden else (parts, [])
    verdict = f"scored {percent(marks.score)}"
    return Pane(title, text="\n\n".join(shown), form="code", verdict=verdict, private="\n\n".join(private))
