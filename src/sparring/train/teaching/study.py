"""The method: measure the learner's lift, make the sets, train a copy on each, and measure what it gained."""

from collections.abc import Callable, Sequence

from sparring.play.environment import Environment
from sparring.report.result import Result
from sparring.runner.arguments import Arguments
from sparring.train.findings import save_result, training_result
from sparring.train.steps import reward_passes
from sparring.train.teaching.design import Study, design_study
from sparring.train.teaching.findings import study_result
from sparring.train.teaching.scoring import Copy, Lifted, Taught
from sparring.train.trainer import Bench, Scores, Trainer, open_bench
from sparring.train.workers import Workers


async def teach(order: Arguments, tell: Callable[[str], None] = lambda line: None) -> Result:
    """Run or resume. `tell` takes each line of progress."""
    study, workers = design_study(order), Workers()
    async with open_bench(study.setup, workers, tell) as bench:
        untrained = Trainer(bench, study.setup.folder)
        sets = study.by_author
        if study.settings.by == "environment":
            # The top set is partly the luckiest, so each set's lift is then measured again, on other seeds.
            sets = study.by_lift((await _lift(study, untrained, "ranking", study.pack)).of_each)
        lifts = {name: await _lift(study, untrained, f"lift/{name}", members) for name, members in sets.items()}
        before = [await untrained.score(suite, 0) for suite in study.suites]
        taught = {}
        for name, members in sets.items():
            numbers = range(1, study.settings.repeats + 1)
            taught[name] = Taught(lifts[name], [await _copy(study, bench, name, members, n, before) for n in numbers])
        result = study_result(study, before, taught)
        if workers.leads:
            save_result(result)
    return result


async def _lift(study: Study, untrained: Trainer, name: str, environments: Sequence[Environment]) -> Lifted:
    plain, hinted = study.pair(name, environments)
    return Lifted(environments, plain, await untrained.score(plain, 0), await untrained.score(hinted, 0))


async def _copy(
    study: Study, bench: Bench, name: str, environments: Sequence[Environment], number: int, before: Sequence[Scores]
) -> Copy:
    plan = study.plan(name, environments, number)
    bench.tell(f"Copy {number} on {name}.")
    trainer = Trainer(bench, plan.folder)
    await trainer.train(plan, reward_passes)
    after = [await trainer.score(suite, plan.steps) for suite in plan.suites]
    if bench.workers.leads:
        save_result(training_result(plan, trainer.log, before, after))
    return Copy(plan.folder, trainer.log, after)
