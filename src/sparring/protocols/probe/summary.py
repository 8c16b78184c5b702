"""A run's findings and doubts, in plain sentences."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sparring.protocols.probe.judging import Unsettled
from sparring.protocols.probe.layout import ProbeResults
from sparring.protocols.probe.records import Round, Stall
from sparring.protocols.probe.scores import Exchange, MatchRounds
from sparring.protocols.probe.suite import Unsolvable
from sparring.report.conclusion import Conclusion
from sparring.report.sections import fixed, percent
from sparring.report.sentences import listed
from sparring.report.standings import Standing
from sparring.stats.intervals import Estimate
from sparring.text import count_of, shorten

_MANY_REPEATS, _MANY_UNSCORED = 0.1, 0.25


def conclusion(results: ProbeResults, data: Mapping[str, Any]) -> Conclusion | None:
    """None while ratings cannot be compared, since some players have not met."""
    if not (places := data["ranking"]) or len(data["groups"]) > 1:
        return None
    if data["mode"] == "suite":
        standing = results.where("accuracy").shared().standing("accuracy", places)
        return standing.conclusion() if standing else None
    ratings, config = {place.name: data["models"][place.name]["rating"] for place in places}, results.config
    standing = Standing("rating", places, ratings, config.labels, "round", shares=False, programs=config.program_names)
    return standing.conclusion()


def summary(results: ProbeResults, data: Mapping[str, Any]) -> Iterator[str]:
    labels = results.config.labels
    models = data["models"]
    if data["mode"] == "suite":
        yield f"{count_of(len(models), 'model')} on {count_of(data['questions'], 'saved question')}."
    else:
        played = f"{data['matches']:,} of {data['planned']['matches']:,} matches ({data['rounds']:,} rounds)"
        yield f"{count_of(len(models), 'player')} finished {played}."
    gaps = {name: model["weakest_gap"] for name, model in models.items() if model["weakest_gap"]}
    if weak := [f"{labels[name]} in {models[name]['weakest']}" for name, gap in gaps.items() if gap.low > 0]:
        yield f"Weak spots that stand out from noise: {listed(weak)}."
    elif gaps:
        yield "No model has a weak dimension that stands out from noise."
    # Players whose questions all fail look equal, and an accuracy without its unconfirmed misses looks high.
    unfair, rounds = results.where("points", fair="no"), data["rounds"]
    if len(unfair) > _MANY_UNSCORED * rounds:
        counts = ", ".join(f"{n:,} {status}" for status, n in Counter(s.tags["outcome"] for s in unfair).most_common())
        yield f"Accuracy leaves out {len(unfair):,} of {rounds:,} rounds, which gave no hit: {counts}."
    unjudged = [match.players for match, rounds in results.records(MatchRounds) if any(map(_had_no_judge, rounds))]
    if unjudged:
        yield without_judges(sorted({(min(pair), max(pair)) for pair in unjudged}), results.config.names)
    if judging := list(_judging(data)):
        yield " ".join(judging)
    if rho := data["spearman"]:
        yield f"Spearman against the reference: {fixed(rho.value, 2)} ({fixed(rho.low, 2)} to {fixed(rho.high, 2)})."


def _had_no_judge(round_: Round) -> bool:
    return bool(round_.question and round_.question.kind != "puzzle" and round_.review and not round_.review.votes)


def without_judges(pairs: Sequence[tuple[str, str]], names: Mapping[str, str]) -> str:
    who = listed([f"{names[first]} against {names[second]}" for first, second in pairs])
    return (
        f"No other model can judge {who}, so every question there must come with a program, which the answerer sees. "
        "To allow questions of knowledge too, add a model and name it in probe.judges."
    )


def _judging(data: Mapping[str, Any]) -> Iterator[str]:
    stages = {"validate": "validity", "grade": "grades"}
    if kappas := [f"{fixed(k.value, 2)} on {stages[stage]}" for stage, k in data["fleiss_kappa"].items() if k]:
        yield f"The judges' agreement (Fleiss' kappa) is {' and '.join(kappas)}."
    grades, refuted = data["against_execution"].values()
    if grades:
        yield f"On a sample of computed answers, judges disagreed with execution on {_of(grades)}."
    if refuted:
        yield f"Of the questions that execution refuted, judges had passed {_of(refuted)}."


def _of(found: Estimate) -> str:
    return f"{round(found.value * found.n):,} of {found.n:,}"


def warnings(results: ProbeResults, data: Mapping[str, Any]) -> Iterator[str]:
    exchanges, rounds = results.records(Exchange), [r for _, rounds in results.records(MatchRounds) for r in rounds]
    if own := [name for name, judge in data["judges"].items() if judge["votes_in_own_matches"]]:
        yield f"For want of other judges, {listed(own)} judged their own play. Name others in probe.judges."
    if data["judges"] and all(vote.value is None for vote in results.where("leniency")):
        yield "There is one judge on each panel, so its agreement with others is unknown."
    if unjudged := [e.attempt for e in exchanges if e.question.kind == "judged" and e.decided_by != "judged"]:
        doubtful = [attempt for attempt in unjudged if attempt.answer and not attempt.correct]
        yield (
            f"No model that answers may judge, so {count_of(len(unjudged), 'answer')} had to be marked by value. "
            f"A judge might have credited {len(doubtful):,} more. Add a model and "
            "name it in probe.judges; no answer is bought again."
        )
    reviews = [r.review for r in rounds if r.attempt and r.review and r.review.votes]
    if results.config.settings.confirm_dimension and (claimed := sum(not review.dimension for review in reviews)):
        yield f"For {count_of(claimed, 'question')}, no judge named a dimension, so the questioner's claim stood."
    stored = (list(results.journal.records(Stall, each.scope)) for each in results.records(Unsettled))
    if stalls := [causes[-1].cause for causes in stored if causes]:
        causes = listed([shorten(cause, 200) for cause, _ in Counter(stalls).most_common()])
        yield (
            f"{count_of(len(stalls), 'round')} stayed open: {causes}. A rerun asks again. "
            "If a judge keeps failing, replace it, or set probe.quorum to go on without it."
        )
    for name, model in data["models"].items():
        if (coverage := model["coverage"])["settled"] < coverage["planned"]:
            low, high = map(percent, coverage["bounds"])
            settled = f"{coverage['settled']:,} of the {coverage['planned']:,} questions for it are settled"
            yield f"{name}: {settled}, so its accuracy on all lies between {low}% and {high}%."
    if len(data["groups"]) > 1:
        groups = "; ".join(map(listed, data["groups"]))
        yield f"These groups have not met, so ratings compare only within each: {groups}."
    if unsolvable := [each.key for each in results.records(Unsolvable)]:
        yield f"Left out, since their own witnesses fail: the puzzles {listed(unsolvable)}."
    # A repeat within a match is caught before it is reviewed.
    if (recurred := sum(r.status == "repeat" and bool(r.review) for r in rounds)) > _MANY_REPEATS * len(rounds):
        yield (
            f"{count_of(recurred, 'question')} repeated one from an earlier match of the same players, and "
            "scored nothing. A higher temperature may help."
        )
    met = {(exchange.attempt.model, exchange.question.text) for exchange in exchanges}
    if (again := len(exchanges) - len(met)) > _MANY_REPEATS * len(exchanges):
        yield (
            f"{again:,} of {len(exchanges):,} questions had been put to the same model before, "
            "which makes the intervals too narrow. A higher temperature may help."
        )
