"""A history run's findings in sentences."""

from collections.abc import Iterator, Mapping
from typing import Any

from sparring.protocols.history.method import UNEXPLAINED
from sparring.report.sections import percent
from sparring.report.sentences import listed
from sparring.text import count_of

Data = Mapping[str, Any]
_NAMED = 3
_LEAST_AGREEMENT = 0.9


def summary(data: Data, labels: Mapping[str, str]) -> Iterator[str]:
    """Among many models, only the leader is described, and only the worst gaps in coverage are told in full."""
    models, places, k = data["models"], data["ranking"], data["repeats"]
    where = f"at level {data['level']}" if data["level"] else f"in {count_of(len(data['samples']), 'tier')}"
    samples = f"{count_of(sum(data['samples'].values()), 'sample')} {where}"
    yield f"{count_of(len(models), 'model')} on {samples}, with {count_of(k, 'answer')} to each."
    for place in places[: 1 if len(places) > _NAMED else None]:
        if clauses := [*_curve(models[place.name]), *_commonest(models[place.name]["failures"])]:
            yield f"{labels[place.name]}: {'; '.join(clauses)}."
    lacking = [name for name, model in models.items() if _lack(model)]
    lacking.sort(key=lambda name: -_lack(models[name]))
    for name in lacking[:_NAMED]:
        yield from (f"{labels[name]}: {sentence}" for sentence in _unanswered(models[name], k))
    if rest := lacking[_NAMED:]:
        yield f"Answers are also missing, or prompts did not fit, for {count_of(len(rest), 'other model')}."


def _lack(model: Data) -> int:
    return int(model["too_long"] + model["planned"] - model["scored"])


def _unanswered(model: Data, k: int) -> Iterator[str]:
    if tiers := [tier for tier, tally in model["tiers"].items() if tally["too_long"]]:
        fitting = f" On the others it scores {percent(e.value)}%." if (e := model["avg_fitting"]) else ""
        yield (
            f"{count_of(model['too_long'], 'prompt')} did not fit its context (tier {', '.join(tiers)}). "
            f"None was cut. They score 0, and are counted apart from wrong answers.{fitting}"
        )
    if model["scored"] < model["planned"]:
        low, high = map(percent, model["bounds"])
        yield (
            f"{model['scored']:,} of {count_of(model['planned'], 'answer')} scored. "
            f"With the rest, its avg@{k} will lie between {low}% and {high}%."
        )


def _curve(model: Data) -> Iterator[str]:
    points = [f"{percent(t['avg'].value)}% at tier {tier}" for tier, t in model["tiers"].items() if t["avg"]]
    if len(points) > 1:
        yield f"{points[0]} and {points[-1]}"


def _commonest(failures: Data) -> Iterator[str]:
    shares = {name: e.value for name, e in failures["classes"].items() if e and e.value and name != UNEXPLAINED}
    if shares:
        name = max(shares, key=shares.__getitem__)
        examined = count_of(failures["examined"], "wrong answer")
        yield f"{shares[name]:.0%} of the {examined} examined look like a mistake in {name.replace('_', ' ')}"


def anchoring(judging: Data | None) -> str:
    if not judging or not (agreement := judging["agrees_with_value"]):
        return ""
    kappa = judging["fleiss_kappa"]
    among = f", and with each other at a kappa of {kappa.value:.2f}" if kappa else ""
    return f"Models decided the scores. They agree with scoring by value on {percent(agreement.value)}%{among}."


def warnings(judging: Data | None) -> Iterator[str]:
    if judging and judging["self_judged"]:
        yield f"{listed(judging['self_judged'])}: judged its own answers. Name other models in history.judges."
    if judging and (agreement := judging["agrees_with_value"]) and agreement.value < _LEAST_AGREEMENT:
        yield f"The judges agree with scoring by value on only {percent(agreement.value)}% of answers."
