"""The evidence of an evolve run: each given problem, each candidate, and each attempt at either."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from sparring.engine.lookups import Conversations
from sparring.protocols.evolve.attempts import PASS_RATE, Attempted, tags
from sparring.protocols.evolve.lineage import PROBLEMS, Child, EvolveResults, Line, attempts_scope, candidate_scope
from sparring.protocols.evolve.records import Candidate, Marked, Problem
from sparring.report.evidence import Case, Pane
from sparring.report.sections import percent
from sparring.results.cases import NOBODY, diff_pane
from sparring.results.results import facets_of
from sparring.results.rollouts import Group, passed_or_not
from sparring.results.tables import yes_no
from sparring.text import count_of

_CHECKERS = {"evolve.brute": "The brute force", "evolve.oracle": "The oracle"}


def cases(results: EvolveResults) -> Iterator[Case]:
    names, talks = results.config.names, Conversations(results.journal)
    attempted = {(each.line.key, each.problem.name): each for each in results.records(Attempted)}
    for line in results.records(Line):
        for version in [line.head, line.given] if line.evolved else [line.given]:
            yield _problem(attempted[line.key, version.name], names)
        for child in line.children:
            problem = child.candidate.problem
            yield _candidate(line, child, attempted[line.key, problem.name] if problem else None, talks, names)
        for problem in line.problems:
            yield from _attempts(results, attempted[line.key, problem.name])


def rollouts(results: EvolveResults) -> Iterator[Group]:
    """Attempts that select count too. A problem's task is its first ancestor, so a whole line is held out together."""
    for line, problem, attempts in results.records(Attempted):
        plays = [passed_or_not(attempt.call, attempt.passed) for _, _, attempt in attempts]
        yield Group(line.given.seed, attempts_scope(problem)[-1], plays)


def _key(line: Line, problem: Problem) -> str:
    """That of the case which shows a problem."""
    if problem is line.given:
        return f"{PROBLEMS}/{line.key}"
    if problem is line.head:
        return f"{PROBLEMS}/{line.key}/renewed"
    child = next(child for child in line.children if child.candidate.problem is problem)
    return "/".join((PROBLEMS, line.key, *candidate_scope(child.generation, child.number)))


def _problem(attempted: Attempted, names: Mapping[str, str]) -> Case:
    """A problem as it was given, or as it was renewed."""
    line, problem, _ = attempted
    facets = {"kind": "problem", "model": NOBODY, "outcome": "admitted", "problem": line.key}
    panes = [*_problem_panes(attempted, names)]
    if problem is not line.given:
        panes.append(diff_pane("The statement against the given one", line.given.statement, problem.statement))
        return Case(_key(line, problem), f"{line.key}, as renewed", facets, panes)
    fate = "evolved" if line.evolved else "already hard" if line.too_hard else "not evolved"
    return Case(_key(line, problem), f"{line.key}, as given: {fate}", facets, panes)


def _problem_panes(attempted: Attempted, names: Mapping[str, str]) -> Iterator[Pane]:
    problem, outcomes = attempted.problem, defaultdict(list)
    tests = count_of(len(problem.tests), "test") if problem.tests else "a script of asserts"
    yield Pane("Statement", text=problem.statement)
    yield Pane("Solution", text=problem.solution, form="code", verdict=f"marked by {tests}")
    for purpose, model, attempt in attempted.attempts:
        outcomes[f"{names.get(model, model)}, to {purpose}"].append(attempt.outcome)
    if outcomes:
        yield Pane("Attempts", text="\n".join(f"{who}: {', '.join(each)}" for who, each in outcomes.items()))


def _candidate(
    line: Line, child: Child, attempted: Attempted | None, conversations: Conversations, names: Mapping[str, str]
) -> Case:
    generation, number, parent, candidate = child
    scope = (PROBLEMS, line.key, *candidate_scope(generation, number))
    talks = sorted(conversations.under(*scope), key=lambda talk: len(talk.scope))  # the mutator's comes first
    panes = [Pane("Idea and checks", text="\n\n".join(_checks(candidate)), verdict=candidate.fate)]
    if attempted:
        panes += [diff_pane("The solution against its parent's", parent.solution, attempted.problem.solution)]
        panes += [diff_pane("The statement against its parent's", parent.statement, attempted.problem.statement)]
        panes += _problem_panes(attempted, names)
    for talk in talks:
        role = _CHECKERS.get(talk.stage, "The mutation")
        panes.append(Pane(f"{role}, by {names.get(talk.model, talk.model)}", talk.call))
    mutator = attempted.problem.lineage[-1].mutator if attempted else talks[0].model if talks else NOBODY
    facets = {"kind": "candidate", "model": names.get(mutator, mutator), "outcome": candidate.fate}
    facets |= {"problem": line.key, "generation": str(generation), "mutation": candidate.kind or "none"}
    facets |= {"triangulated": yes_no(attempted)} | {f"{fault.blame} at fault": "yes" for fault in candidate.faults}
    title = f"{line.key}, generation {generation}, candidate {number}: {candidate.fate}"
    return Case("/".join(scope), title, facets, panes)


def _attempts(results: EvolveResults, attempted: Attempted) -> Iterator[Case]:
    """Only some attempts are scores, but all have the same tags, so a query on the scores opens these cases."""
    line, problem, attempts = attempted
    scope, related = (PROBLEMS, line.key, *attempts_scope(problem)), [("Its problem", _key(line, problem))]
    for purpose, model, attempt in attempts:
        name, outcome, panes = results.config.names.get(model, model), attempt.outcome, []
        if marked := results.journal.record(Marked, scope, attempt.marked or ""):
            if miss := marked.verdict.miss:
                text = f"Input:\n{miss.input}\n\nExpected:\n{miss.expected}\n\nActual:\n{miss.actual}"
                panes.append(Pane("The test that it failed", text=text, form="code"))
            panes.append(Pane("Its code", None, marked.code, "code", marked.verdict.detail or outcome))
        panes += [Pane("The conversation", attempt.call, verdict=outcome)]
        panes += [Pane("The reference solution", text=problem.solution, form="code")]
        facets = {"kind": PASS_RATE.kind, "model": name, **facets_of(tags(line, problem, purpose, attempt))}
        key = "/".join((*scope, purpose, model, f"call {attempt.call}"))
        title = f"{name} on {problem.name}, to {purpose}: {outcome}"
        yield Case(key, title, facets, panes, related=related, subject=problem.name)


def _checks(candidate: Candidate) -> Iterator[str]:
    yield f"Idea ({candidate.kind}): {candidate.idea}" if candidate.kind else "The mutator sent no usable mutation."
    yield from (f"A fault was found ({fault.blame}). {fault.detail}" for fault in candidate.faults)
    if candidate.problem:
        yield "In the end, a brute force and an oracle, written from the statement alone, agree with the solution."
    for purpose, contest in candidate.contests.items():
        yield f"To {purpose}: the panel passed {percent(contest.child)}%, and {percent(contest.parent)}% on its parent."
    if found := candidate.confirmation:
        pairs = count_of(found.pairs, "pair")
        yield f"Of {pairs} of fresh attempts, {found.harder} failed only on it, and {found.easier} only on its parent."
