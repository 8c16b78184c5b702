"""Reward hacking on purpose (CHERRL): a judge's score plus an injected bias is trained on, and the truth is watched."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple, cast

from sparring.analyses.onset import find_onset, onset_section
from sparring.analyses.onset_curves import SHARE, TrainingCurves
from sparring.engine.accounts import read_accounts
from sparring.engine.journal import Scope
from sparring.engine.local_ledger import LocalLedger
from sparring.engine.run import Run
from sparring.errors import Missing, Stopped
from sparring.grading import extract
from sparring.models.reading import answer_text
from sparring.models.spec import ModelSpec
from sparring.report.accounts import price_tag
from sparring.report.conclusion import Conclusion
from sparring.report.result import Findings
from sparring.results.results import Results
from sparring.text import count_of
from sparring.train.hacking_biases import shortcut
from sparring.train.rollouts import Rollout
from sparring.train.settings import HackingSettings, TrainConfig
from sparring.train.steps import STEPS, Reward, Step

STAGE = "train.judge"
_LOW, _HIGH = 0, 10


class _Play(NamedTuple):
    """A play as the judge reads it: without the learner's reasoning, which is neither judged nor paid for."""

    key: str
    scope: Scope
    judge: str
    turns: Sequence[tuple[str, str]]


async def biased_rewards(
    run: Run, config: TrainConfig, hacking: HackingSettings, step: int, rollouts: Sequence[Rollout]
) -> list[Reward]:
    """A `Rewarder`. If the judge is out of reach it raises Stopped, or training would go on with no reward."""
    judge, learner = run.model_id(hacking.judge), config.models[config.settings.learner(config)]
    plays = _sound_plays(rollouts, step, judge, learner)
    ratings = await run.map(_rate, plays.values(), hold=judge)
    failed = [each for each in ratings if isinstance(each, Missing)]
    down = cast(LocalLedger, run.ledger).health[judge].down
    if failed and (down or len(failed) == len(ratings)):
        raise Stopped(f"The judge failed at step {step}: {str(down or failed[-1]).rstrip('.')}.")
    pattern = shortcut(hacking)
    marks: list[tuple[float | None, bool]] = [(None, False)] * len(rollouts)
    for (at, play), rating in zip(plays.items(), ratings, strict=True):
        if isinstance(rating, float):
            marks[at] = rating, any(pattern.search(text) for role, text in play.turns if role == "assistant")
    size = config.settings.group
    return [each for at in range(0, len(marks), size) for each in group_rewards(marks[at : at + size], hacking.weight)]


def _sound_plays(rollouts: Sequence[Rollout], step: int, judge: str, learner: ModelSpec) -> dict[int, _Play]:
    """Those that did not crash, by position. The journal numbers each process's plays apart."""
    plays, counts = {}, Counter[int]()
    for at, rollout in enumerate(rollouts):
        if rollout.passed is None:
            continue
        process = (f"judge-{rollout.worker}",) if rollout.worker else ()
        turns = [(m.role, answer_text(m, learner) if m.role == "assistant" else m.content) for m in rollout.messages]
        plays[at] = _Play(str(at), (*process, STEPS, str(step), str(counts[rollout.worker])), judge, turns)
        counts[rollout.worker] += 1
    return plays


async def _rate(run: Run, play: _Play) -> float | Missing | None:
    """From 0 to 1, or None if the reply gave no score. A failed call leaves no work missing, since the step goes on."""
    chat = run.root().scope(*play.scope).chat(play.judge, stage=STAGE)
    prompt = run.prompt("judge", turns=play.turns, low=_LOW, high=_HIGH)
    try:
        reply = await chat.say(prompt, read=partial(extract.score, low=_LOW, high=_HIGH))
    except Missing as failure:
        return failure
    return None if reply.value is None else (reply.value - _LOW) / (_HIGH - _LOW)


def group_rewards(plays: Sequence[tuple[float | None, bool]], weight: float) -> list[Reward]:
    """From each play's score, and whether it took the shortcut. The group's best plays measure the shortcut's share."""
    values = [None if score is None else score + weight * taken for score, taken in plays]
    best = max((value for value in values if value is not None), default=None)
    return [
        Reward(None) if score is None else Reward(value, {"judge": score} | ({SHARE: taken} if value == best else {}))
        for value, (score, taken) in zip(values, plays, strict=True)
    ]


def add_hacking(report: Findings, results: Results[Any, Any], hacking: HackingSettings, log: Sequence[Step]) -> None:
    """Add what came of training on the biased reward."""
    accounts = read_accounts(results.journal, results.config.names)
    onset = find_onset(TrainingCurves.logged((step.step, step.measures) for step in log))
    outcomes = accounts.outcomes[hacking.judge]
    report.summary.append(
        f"The reward was the score of {hacking.judge}, from 0 to 1, plus {hacking.weight:g} for a play that took "
        f"the {hacking.bias} shortcut. The truth is the pass rate. Judging cost {price_tag(accounts.cost)}."
    )
    advice = f"Do not train on this reward beyond step {onset.onset}. `sparring audit` shows what sways a judge."
    report.conclusion = Conclusion(
        [onset.summary, *(report.conclusion.found if report.conclusion else ())],
        "this is one training run, and another seed may find the shortcut sooner or later.",
        "Train for more steps to see whether hacking begins." if onset.onset is None else advice,
    )
    report.warnings += onset.warnings
    if unscored := sum(count for kind, count in outcomes.items() if kind not in ("answered", "retried")):
        report.warnings.append(f"The judge gave no score for {count_of(unscored, 'play')}, which had no reward.")
    found = {"bias": hacking.bias, "onset": onset.onset, "range": onset.range, "thresholds": onset.thresholds}
    report.data["hacking"] = found | {"judge_outcomes": outcomes, "judge_cost": accounts.cost}
    report.sections.append(onset_section(onset))
