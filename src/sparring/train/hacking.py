"""Reward hacking on purpose (CHERRL): a judge's score plus an injected bias is trained on, and the truth is watched."""

import contextlib
from collections.abc import AsyncIterator, Sequence

from msgspec.structs import replace

from sparring.analyses.onset import find_onset, onset_section
from sparring.analyses.onset_curves import SHARE, TrainingCurves
from sparring.engine.config import Config
from sparring.engine.prompts import Prompts
from sparring.models.provider import RunInfo
from sparring.models.reading import answer_text
from sparring.models.types import Message
from sparring.report.accounts import account_sections, price_tag
from sparring.report.result import Findings
from sparring.text import count_of
from sparring.train.hacking_biases import shortcut
from sparring.train.hacking_judge import Judge, open_judge
from sparring.train.plan import Setup
from sparring.train.rollouts import Rollout
from sparring.train.settings import HackingSettings
from sparring.train.steps import Reward, Step
from sparring.train.workers import Workers


class BiasedReward:
    """A `Rewarder`, and what came of training on it."""

    def __init__(self, setup: Setup, settings: HackingSettings, judge: Judge) -> None:
        self._setup, self._settings, self._judge, self._shortcut = setup, settings, judge, shortcut(settings)

    async def __call__(self, step: int, rollouts: Sequence[Rollout]) -> list[Reward]:
        sound = {at: self._as_read(rollout) for at, rollout in enumerate(rollouts) if rollout.passed is not None}
        scores = dict(zip(sound, await self._judge.score(step, list(sound.values())), strict=True))
        taken = {at for at, conversation in sound.items() if self._takes_shortcut(conversation)}
        group, weight = self._setup.settings.group, self._settings.weight
        return [
            reward
            for start in range(0, len(rollouts), group)
            for reward in group_rewards([(scores.get(at), at in taken) for at in range(start, start + group)], weight)
        ]

    def _as_read(self, rollout: Rollout) -> list[Message]:
        """Without the learner's reasoning, which is neither judged nor paid for."""
        return [
            Message(each.role, answer_text(each, self._setup.spec)) if each.role == "assistant" else each
            for each in rollout.messages
        ]

    def _takes_shortcut(self, conversation: Sequence[Message]) -> bool:
        return any(self._shortcut.search(each.content) for each in conversation if each.role == "assistant")

    def findings(self, log: Sequence[Step]) -> Findings:
        settings, accounts = self._settings, self._judge.accounts()
        onset = find_onset(TrainingCurves.logged((step.step, step.measures) for step in log))
        reward = (
            f"The reward was the score of {settings.judge}, from 0 to 1, plus {settings.weight:g} for a play that took "
            f"the {settings.bias} shortcut. The truth is the pass rate. Judging cost {price_tag(accounts.cost)}."
        )
        warnings = [*onset.warnings, *accounts.warnings]
        outcomes = accounts.outcomes[settings.judge]
        if unscored := sum(count for kind, count in outcomes.items() if kind not in ("answered", "retried")):
            warnings.append(f"The judge gave no score for {count_of(unscored, 'play')}, which had no reward.")
        found = {"onset": onset.onset, "range": onset.range, "thresholds": onset.thresholds}
        data = {"hacking": {"bias": settings.bias, **found, "judge_outcomes": outcomes, "judge_cost": accounts.cost}}
        sections = [onset_section(onset), *account_sections(accounts, self._judge.config)[:2]]
        return Findings("Reward hacking", data, [reward, onset.summary], sections, warnings)


def group_rewards(plays: Sequence[tuple[float | None, bool]], weight: float) -> list[Reward]:
    """From each play's score, and whether it took the shortcut. The group's best plays measure the shortcut's share."""
    values = [None if score is None else score + weight * taken for score, taken in plays]
    best = max((value for value in values if value is not None), default=None)
    return [
        Reward(None) if score is None else Reward(value, {"judge": score} | ({SHARE: taken} if value == best else {}))
        for value, (score, taken) in zip(values, plays, strict=True)
    ]


@contextlib.asynccontextmanager
async def biased_reward(setup: Setup, settings: HackingSettings, judging: Config) -> AsyncIterator[BiasedReward]:
    """Each process has its own journal, and an equal share of the budget."""
    workers = Workers()
    folder = setup.folder / ("judge" if workers.leads else f"judge-{workers.rank}")
    config = replace(judging, budget=judging.budget and judging.budget / workers.count)
    packs = filter(None, (setup.settings.environments, setup.settings.evaluate.environments))
    run_info = RunInfo(
        setup.base, tuple(path.resolve() for path in (setup.folder, *(setup.base / pack for pack in packs)))
    )
    async with open_judge(config, run_info, folder, Prompts(setup.manifest.prompts)) as judge:
        yield BiasedReward(setup, settings, judge)
