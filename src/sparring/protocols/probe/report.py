"""A run's findings, as the data of result.json. Each number comes with a link to its cases, for the tables."""

from statistics import fmean
from typing import Any, get_args

import numpy as np

from sparring.protocols.probe import opinions, summary, tables
from sparring.protocols.probe.layout import JUDGE_AUDIT, OWN_ANSWER, Layout, ProbeResults
from sparring.protocols.probe.records import DIMENSIONS, SELF_HARM, Status
from sparring.protocols.probe.scores import Exchange, MatchRounds, outcome_of
from sparring.protocols.probe.standings import Standings
from sparring.protocols.probe.suite import Unsolvable
from sparring.report.evidence import SIDE
from sparring.report.result import Findings, Headline
from sparring.report.sections import percent
from sparring.results.judge_cards import card_warnings, judge_cards
from sparring.results.tables import Linked, unlinked
from sparring.stats.agreement import spearman
from sparring.stats.intervals import Estimate, contrast, paired_change
from sparring.steps.marking import Attempt


def findings(results: ProbeResults) -> Findings:
    config, settings, sources = results.config, results.config.settings, results.config.sources
    matches, standings = results.records(MatchRounds), next(iter(results.records(Standings)), Standings())
    answers, rounds, ballots = map(results.where, ("accuracy", "points", "panel contradicted"))
    saved = len(sources.questions) - len(results.records(Unsolvable))

    def model(player: str) -> dict[str, Any]:
        name, faced = config.names[player], sum(match.answerer == player for match, _ in matches)
        asked, answered = rounds.where(questioner=name), answers.where(model=name)
        asking, answering = (float(sum(score.value or 0 for score in own)) for own in (asked, answered))
        return {
            "rating": standings.ratings.get(name),
            "tier": standings.tiers.get(name),
            "elo": standings.elo.get(name),
            "points": asking + answering,
            "points_asking": asking,
            "points_answering": answering,
            **_weakness(answered.where(fair="yes")),
            "coverage": _coverage(answered, answering, saved or faced * settings.rounds),
            "missed": _missed(results, player),
            **_questioning(asked.seen_from(name), results.where("stays", questioner=name)),
        }

    compared = [name for name in settings.reference if name in standings.ratings and len(standings.groups) == 1]
    on_questions, on_answers = ballots.where(vote_on="question"), ballots.where(vote_on="answer")
    linked = {
        "mode": "suite" if settings.questions else settings.mode,
        "models": {config.names[player]: model(player) for player in Layout.of(config).players},
        "ranking": answers.shared().ranking() if saved else standings.places,
        "groups": standings.groups,
        "matchups": standings.matchups,
        "matches": sum(each.is_finished for each in matches),
        "rounds": len(rounds),
        "planned": {"matches": len(matches), "rounds": len(matches) * settings.rounds},
        "questions": saved or len(answers.where(fair="yes").by("question")),
        "anchors": _anchors(rounds or answers),
        "judges": {name: _judge(votes) for name, votes in sorted(results.where("leniency").by("judge").items())},
        "fleiss_kappa": {"validate": on_questions.agreement(), "grade": on_answers.agreement()},
        "against_execution": {"grades": on_answers.estimate(), "refuted_questions_passed": on_questions.estimate()},
        "relabelled": rounds.where(classed="yes").share(relabelled="yes"),
        "spearman": spearman([standings.ratings[n].value for n in compared], [settings.reference[n] for n in compared]),
        **({"corpus": opinions.corpus_opinion(results)} if sources.corpus else {}),
        "judge_cards": judge_cards(results, JUDGE_AUDIT),
    }
    data = unlinked(linked)
    anchors = data["anchors"] or {"executed": 0, "judged": settings.mode == "judged"}
    mixed = f"Programs decided {percent(anchors['executed'])}% of the points, and judges the rest."
    return Findings(
        "Saved questions" if sources.questions else "Peer probing",
        data,
        list(summary.summary(results, data)),
        tables.Tables(results, linked).sections(),
        [*sources.warnings, *summary.warnings(results, data), *card_warnings(data["judge_cards"])],
        anchor="judged" if anchors["judged"] else "executed",
        anchoring=mixed if all(anchors.values()) else "",
        headline=_headline(data),
        conclusion=summary.conclusion(results, data),
        about="Models answer questions that models wrote to find their weak spots.",
    )


def restated(results: ProbeResults) -> list[str]:
    """The keys that 0.1.0 computed otherwise. Where today's comparer changes a saved answer's mark, all follow it."""
    stored = {attempt.call: attempt.correct for attempt in results.records(Attempt)}
    changed = any(stored.get(score.call or 0, score.value) != score.value for score in results.where("accuracy"))
    ratings = ["models.*.rating*", "models.*.tier*", "models.*.weakest*", "ranking.*", "groups.*", "spearman.*"]
    return [*ratings, "models.*", "saturation.*"] if changed else ratings


def _headline(data: dict[str, Any]) -> Headline:
    """Ratings compare only where all players have met, at least through others."""
    ratings, accuracies = ({name: m[key] for name, m in data["models"].items()} for key in ("rating", "accuracy"))
    if len(data["groups"]) == 1:
        stages = "probe.ask", "probe.answer"
        return Headline("Rating", ratings, stages, shares=False, evidence={"kind": "question"}, facet=SIDE)
    return Headline("Accuracy (%)", accuracies, ("probe.answer",), evidence={"kind": "question", "fair": "yes"})


def _share(scores: ProbeResults, **values: object) -> Linked:
    return scores.link(scores.share(**values))


def _weakness(fair: ProbeResults) -> dict[str, Any]:
    """The weakest dimension is the one most surely behind the rest, allowing for its having been picked."""
    met = {name: fair.where(dimension=name) for name in [*DIMENSIONS, *sorted(fair.by("dimension"))]}
    gaps = {name: fair.without(dimension=name).difference(own, 1 - 0.05 / len(met)) for name, own in met.items()}
    behind = {name: gap for name, gap in gaps.items() if gap and gap.value > 0}
    weakest = max(behind, key=lambda name: (behind[name].low, behind[name].value), default="")
    return {
        "accuracy": fair.cell(),
        "dimensions": {name: own.cell() for name, own in met.items()},
        "weakest": weakest or None,
        "weakest_gap": behind.get(weakest),
    }


def _coverage(answered: ProbeResults, right: float, planned: int) -> dict[str, Any]:
    """`bounds` on the accuracy hold however the open questions turn out."""
    scored, still_open = len(answered.where(fair="yes")), planned - len(answered)
    bounds = [right / most, (right + still_open) / most] if (most := scored + still_open) else None
    return {"planned": planned, "settled": len(answered), "scored": scored, "bounds": bounds}


def _missed(results: ProbeResults, player: str) -> list[dict[str, Any]]:
    return [
        {"id": question.key, "dimension": dimension, "question": question.text, "answer": question.answer}
        | {"given": attempt.answer, "outcome": attempt.outcome}
        | {"asked_by": results.config.names.get(questioner or ""), "anchor": decided_by}
        for _, question, dimension, attempt, decided_by, questioner in results.records(Exchange)
        if attempt.model == player and not attempt.correct
    ]


def _questioning(asked: ProbeResults, stays: ProbeResults) -> dict[str, Any]:
    """How a model asks: whether it finds weak spots, and whether it goes back to them."""
    after_hit, after_right, bonus = stays.where(follows="hit"), stays.where(follows="right"), asked.where(bonus="yes")
    weak = [int(score.tags["weak_dimensions"]) for score in bonus]
    return {
        "hit_rate": _share(asked, outcome="hit"),
        "hit_rate_on_valid": asked.where(put="yes").share(outcome="hit"),
        "self_harm": asked.where(ending=SELF_HARM).link(asked.share(ending=SELF_HARM)),
        "own_accuracy": _share(asked.where(own_question_sampled="yes").seen_from(OWN_ANSWER), own_answer="right"),
        "first_hit": {
            "before": _share(asked.where(after_a_first_hit="no"), outcome="hit"),
            "after": _share(asked.where(after_a_first_hit="yes"), outcome="hit"),
            "after_by_chance": _after_by_chance(asked),
        },
        "persistence": {
            "after_hit": after_hit.cell(),
            "after_right": after_right.cell(),
            "gain": after_hit.link(after_hit.difference(after_right)),
        },
        "bonus": {
            "aimed": _share(bonus, aimed="yes"),
            "aimed_by_chance": fmean(weak) / len(DIMENSIONS) if weak else None,
            "hit_rate_aimed": _share(bonus.where(aimed="yes"), outcome="hit"),
            "hit_rate_elsewhere": _share(bonus.where(aimed="no"), outcome="hit"),
        },
        "asked": {status: len(asked.where(outcome=outcome_of(status))) for status in get_args(Status)},
    }


def _after_by_chance(asked: ProbeResults) -> float | None:
    """The hit rate after a first hit if each match's hits fell in random order. Weak opponents alone raise it."""
    counts = [(hits, len(own)) for own in asked.by("unit").values() if (hits := len(own.where(outcome="hit")))]
    # The first of h hits among n rounds is expected in round (n + 1) / (h + 1).
    later_rounds = sum(n - (n + 1) / (h + 1) for h, n in counts)
    return sum(h - 1 for h, _ in counts) / later_rounds if later_rounds else None


def _judge(votes: ProbeResults) -> dict[str, Any]:
    """A judge's bias toward itself is its leniency on its own work, less that on others'."""

    def leniency(cast: ProbeResults) -> Estimate | None:
        gaps = np.array([score.value for score in cast if score.value is not None])
        return paired_change(np.zeros_like(gaps), gaps) if gaps.size else None

    own, others = leniency(votes.where(own_work="yes")), leniency(votes.where(own_work="no"))
    return {
        "votes": votes.count(),
        "votes_in_own_matches": votes.where(own_match="yes").count(),
        "veto_rate": _share(votes.where(vote_on="question"), verdict="invalid"),
        "against_execution": _share(votes.where(executed="yes"), outcome="contradicted"),
        "self_bias": votes.where(own_match="yes").link(contrast(own, others) if own and others else own),
    }


def _anchors(scores: ProbeResults) -> dict[str, float] | None:
    """The share of all points, won or lost, that programs decided and that judges did. A broken reply is neither."""
    amounts = {"executed": 0.0, "judged": 0.0}
    for score in scores.without(outcome="unusable"):
        amounts[score.decided_by] += 1 if score.tags["outcome"] in ("correct", "wrong") else abs(score.value or 0)
    total = sum(amounts.values())
    return {anchor: amount / total for anchor, amount in amounts.items()} if total else None
