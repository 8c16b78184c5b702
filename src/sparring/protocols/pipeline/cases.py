"""The work on each stage, as evidence to read, as rollouts to train on, and as files."""

from collections import defaultdict
from collections.abc import Iterator

from sparring.engine.scores import Score
from sparring.protocols.pipeline import records
from sparring.protocols.pipeline.records import SHORTFALLS_SHOWN, Marks, Stage, Work, counted
from sparring.protocols.pipeline.scoring import Chain, PipelineResults
from sparring.report.evidence import Case, Pane
from sparring.report.sections import percent
from sparring.results.cases import case_of
from sparring.results.rollouts import Group, Rollout
from sparring.run_files import RunFiles
from sparring.text import fingerprint, shorten, slug

_LONGEST_VALUE = 600


def _works(results: PipelineResults) -> Iterator[tuple[Score, Chain, Stage, Work]]:
    """Each stage of each repeat under each mode, model by model."""
    chains = dict(results.found.get(Chain, ()))
    stages = {stage.name: stage for stage in results.config.sources.pipeline.stages}
    for own in results.where("score").by("model").values():
        for score in own:
            yield score, chains[score.scope], stages[score.item], chains[score.scope].works[score.item]


def cases(results: PipelineResults) -> Iterator[Case]:
    sources = results.config.sources
    for score, chain, stage, work in _works(results):
        earlier = {each.name: chain.works[each.name] for each in sources.pipeline.before(stage)}
        panes = [Pane("Result", text=_account(work, earlier), verdict=score.tags["outcome"])]
        if work.source is not None:
            tests, modules = sources.exams[stage.name].tests, sources.pipeline.imports(stage, earlier, work.references)
            key = sources.marks_key(stage, "visible", {**modules, stage.name: work.source})
            if visible := results.journal.record(Marks, ("marks", stage.name, "visible"), key):
                panes.append(_tests("Visible tests", tests.visible, visible))
            panes.append(_tests("Hidden tests", tests.hidden, work.marks, hidden=True))
            panes.append(Pane(f"{stage.name}.py", text=work.source, form="code"))
        panes.append(Pane("The conversation", score.call))
        title = f"{score.model} on {stage.name}, repeat {chain.repeat} under {score.tags['mode']}"
        place = "/".join([*score.scope[1:], stage.name])
        yield case_of(results, score, f"{title}: scored {percent(work.marks.score)}", panes, place)


def _account(work: Work, earlier: dict[str, Work]) -> str:
    lines = [f"Scored {percent(work.marks.score)} on the hidden tests."]
    for number, attempt in enumerate(work.attempts, 1):
        found = "no usable module" if attempt.visible is None else f"{percent(attempt.visible)} on the visible tests"
        lines.append(f"Attempt {number}: {found}{'; this one counts' * (attempt is counted(work.attempts))}.")
    if work.references:
        lines.append(f"It built on the reference for {', '.join(work.references)}.")
    own = {stage: each.marks.score for stage, each in earlier.items() if stage not in work.references}
    if flawed := [f"{stage} ({percent(score)})" for stage, score in own.items() if score < 1]:
        lines.append(f"It built on its own flawed {', '.join(flawed)}, so the fault may lie there.")
    return "\n".join(lines)


def _tests(title: str, tests: list[records.Case], marks: Marks, *, hidden: bool = False) -> Pane:
    """Only the viewer shows hidden tests."""
    worst = marks.worst(tests)
    parts = [f"{len(tests) - len(worst)} of {len(tests)} got full marks."]
    if marks.failures:
        parts[0] += f" With no score: {', '.join(f'{count} ({kind})' for kind, count in marks.failures.items())}."
    for score, test, note in worst[:SHORTFALLS_SHOWN]:
        reason = f": {shorten(note, _LONGEST_VALUE)}" if note else ""
        call, expected = (shorten(text, _LONGEST_VALUE) for text in (test.call, test.expected))
        parts.append(f"Input: {call}\nExpected: {expected}\nScored {percent(score)}{reason}")
    shown, private = (parts[:1], parts[1:]) if hidden else (parts, [])
    verdict = f"scored {percent(marks.score)}"
    return Pane(title, text="\n\n".join(shown), form="code", verdict=verdict, private="\n\n".join(private))


def rollouts(results: PipelineResults) -> list[Group]:
    """An instance is a stage with the modules that it builds on. Work that both modes share is given once."""
    instances = defaultdict[tuple[str, str], dict[int, Rollout]](dict)
    for score, chain, stage, work in _works(results):
        basis = fingerprint(
            results.config.sources.pipeline.imports(stage, chain.works, work.references), work.references
        )
        best, last = counted(work.attempts), work.attempts[-1].call
        turns = work.attempts.index(best) + 1 if best else None
        instances[stage.name, basis][last] = Rollout(last, score.value, score.get("outcome") == "passed", counted=turns)
    return [Group(stage, f"{stage}@{basis}", list(each.values())) for (stage, basis), each in instances.items()]


def save_modules(results: PipelineResults, folder: RunFiles) -> None:
    for _, (model, repeat, mode, _), stage, work in _works(results):
        if work.source is not None:
            folder.write({f"modules/{slug(model)}/repeat-{repeat}/{mode}/{stage.name}.py": work.source})
