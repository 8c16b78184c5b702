"""The standard report, with pass^k, the failures by kind, the cost of a task and the tasks that were set aside."""

import dataclasses
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec

from sparring.domains.backend import transcript
from sparring.protocols.tools import marking, users
from sparring.protocols.tools.episode import AGENT
from sparring.protocols.tools.inputs import Sources
from sparring.protocols.tools.method import Played
from sparring.protocols.tools.renewal.report import add_renewal, draft_cases
from sparring.protocols.tools.renewal.workshop import Workshop
from sparring.protocols.tools.settings import ToolsSettings
from sparring.report.accounts import dollars
from sparring.report.evidence import Case, Pane
from sparring.report.result import Findings
from sparring.report.sections import Section
from sparring.report.sentences import listed
from sparring.results import standard
from sparring.results.cases import case_of, vote_panes
from sparring.results.results import Results
from sparring.results.rollouts import Group, scored_rollouts
from sparring.results.tables import table
from sparring.stats.intervals import Estimate
from sparring.stats.rates import all_pass
from sparring.text import count_of, shorten

ToolsResults = Results[ToolsSettings, Sources]

FAILURES = (marking.WRONG, marking.MISSING, marking.EXTRA, marking.UNTOLD, "out of steps")
RARE_FAILURES = ("too many errors", "unusable reply")
EXCUSES = (users.EARLY, users.DEPARTED, users.FAILED)


def findings(results: ToolsResults) -> Findings:
    config, sources, scores = results.config, results.config.sources, results.where("pass")
    agents, ks = [config.names[agent] for agent in sources.agents], range(1, results.config.settings.trials + 1)
    flaws = next(iter(results.records(marking.Flaws)), marking.Flaws({}, {}, {}))
    found = standard.findings(results, agents)
    for name in agents:
        own = scores.where(model=name)
        outcomes = Counter(score.tags["outcome"] for score in own)
        found.data["models"][name] |= {
            "pass_k": {str(k): _pass_k(own, k) for k in ks},
            "episodes": len(own),
            "failures": {kind.replace(" ", "_"): outcomes[kind] for kind in (*FAILURES, *RARE_FAILURES)},
            "not_counted": {kind.replace(" ", "_"): outcomes[kind] for kind in EXCUSES},
            "cost_per_task": own.mean_cost(),
        }
    tasks = {"total": len(sources.domain.tasks), "played": len(scores.by("unit")), **flaws.ids}
    found.data |= {"domain": sources.domain.name, "user": config.names[sources.user], "tasks": tasks}
    note = "They are not played, unless tools.count_flawed is set."
    found.sections[1:1] = _tables(scores, agents)
    found.sections.append(table("Flawed tasks", note, ["Task", "Flaw", "Why"], flaws.rows))
    found.title = "Agents with tools"
    found.about = "Agents serve a simulated user with tools. To pass, they must leave the records as the task requires."
    found.summary += _sentences(scores, flaws)
    advised = set(agents).difference(config.program_names) or set(agents)
    failures = Counter(score.tags["outcome"] for score in scores if score.value == 0 and score.model in advised)
    if found.conclusion and failures:
        ((kind, number),) = failures.most_common(1)
        start = f"Of the failures, read '{kind}' first: it is the commonest, {number:,} of {failures.total():,}."
        found.conclusion = dataclasses.replace(found.conclusion, advice=f"{found.conclusion.advice} {start}".strip())
    found.warnings += [*sources.domain.warnings, *_warnings(scores)]
    found.headline = found.headline and dataclasses.replace(found.headline, stages=[AGENT], attempts=results.scores)
    found.anchor, found.anchoring = "executed", "A program compared the final state, and looked for the stated facts."
    found.anchoring += " A model reviewed the simulated user in the failures." * bool(sources.reviewer)
    for workshop in results.records(Workshop):
        add_renewal(results, found, workshop)
    return found


def _pass_k(scores: ToolsResults, k: int) -> Estimate | None:
    return all_pass(([score.value for score in own] for own in scores.by("unit").values()), k)


def _tables(scores: ToolsResults, agents: list[str]) -> Iterator[Section]:
    def of_k(k: int) -> Any:
        return lambda own: own.link(_pass_k(own, k))

    def counted(kind: str) -> Any:
        return lambda own: own.where(outcome=kind).count()

    def cost(own: ToolsResults) -> str:
        return "unknown" if (each := own.mean_cost()) is None else dollars(each)

    trials = scores.config.settings.trials
    shown = {f"pass^{k}": of_k(k) for k in sorted({*range(1, min(trials, 4) + 1), trials})}
    note = "pass^k is the chance that all of k trials of a task pass, with a 95% interval over tasks."
    yield scores.table("Reliability", note, shown | {"Cost a task": cost}, models=agents, headline=True)
    kinds = [*FAILURES, *(kind for kind in (*RARE_FAILURES, *EXCUSES) if scores.where(outcome=kind))]
    columns = {"Episodes": Results.count} | {kind.capitalize(): counted(kind) for kind in kinds}
    note = "Each number opens its episodes, with a diff of the state. A failure that the user caused does not count."
    yield scores.table("Failures", note, columns, models=agents, headline=True)


def _sentences(scores: ToolsResults, flaws: marking.Flaws) -> Iterator[str]:
    if excused := sum(score.value is None for score in scores):
        yield f"Not counted, since the simulated user was at fault: {excused:,} of {count_of(len(scores), 'episode')}."
    for flaw, tasks in flaws.ids.items():
        if tasks:
            fate = "Counted though" if scores.config.settings.count_flawed else "Left out as"
            yield f"{fate} {flaw}: {count_of(len(tasks), 'task')} ({shorten(listed(tasks), 120)})."


def _warnings(scores: ToolsResults) -> Iterator[str]:
    config, sources = scores.config, scores.config.sources
    for flaws in scores.records(marking.Flaws):
        yield from (f"task {task}: {why}." for task, why in list(flaws.unrepeatable.items())[:1])
    if sources.user in sources.agents:
        yield f"{config.names[sources.user]} plays the user, and is an agent too. Name another with tools.user."
    for name, own in scores.by("model").items():
        if (excused := sum(score.value is None for score in own)) > len(own) / 10:
            bound = sum(score.value or 0 for score in own) / len(own)
            yield (
                f"{name}: the user spoiled {excused:,} of {count_of(len(own), 'episode')}. Only failures are left out, "
                f"so the score may be too high: with them, {bound:.0%} pass. Try a stronger model as tools.user."
            )


def cases(results: ToolsResults) -> Iterator[Case]:
    yield from draft_cases(results)
    for score, episode, mark, excuse in results.records(Played):
        outcome, task = score.tags["outcome"], episode.reference.task
        diff = [difference.hunk for difference in mark.differences]
        diff += [f"@@ fact not told @@\n- {fact}" for fact in mark.untold]
        panes = [
            *[Pane("Why it does not count", text=excuse)] * bool(excuse),
            *[Pane("Expected (-) and found (+)", text="\n".join(diff), form="diff")] * bool(diff),
            *[Pane("The agent", score.call, verdict=outcome)] * bool(score.call),
            Pane("The user", episode.user.last.call if episode.user.last else None),
            *[Pane("Its calls over MCP", text=transcript(episode.steps), form="code")] * episode.has_own_loop,
            Pane("The reference calls", text=transcript(episode.reference.steps), form="code"),
            *vote_panes(results, score),
        ]
        yield case_of(results, score, f"{score.model} on {task.id}: {outcome}", panes, subject=task.id)


def rollouts(results: ToolsResults) -> Iterator[Group]:
    """Every episode counts as one of the main metric, so that those on renewed tasks are exported too."""
    alike = [msgspec.structs.replace(played.score, metric="pass") for played in results.records(Played)]
    return scored_rollouts(dataclasses.replace(results, scores=alike))
