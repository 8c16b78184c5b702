"""`sparring train`, from a config to a result."""

from collections.abc import Callable, Sequence

from sparring.report.result import Findings, Result
from sparring.runner.arguments import Arguments
from sparring.train.findings import save_result, training_result
from sparring.train.hacking import biased_reward
from sparring.train.plan import Plan, plan_training
from sparring.train.steps import Rewarder, Step, reward_passes
from sparring.train.trainer import Trainer, open_bench
from sparring.train.workers import Workers


async def train(order: Arguments, tell: Callable[[str], None] = lambda line: None) -> Result:
    """Run or resume. `tell` takes each line of progress."""
    plan = plan_training(order)
    if (hacking := plan.setup.settings.hacking) and plan.setup.judging:
        async with biased_reward(plan.setup, hacking, plan.setup.judging) as reward:
            return await follow(plan, reward, tell, reward.findings)
    return await follow(plan, reward_passes, tell)


async def follow(
    plan: Plan,
    rewarder: Rewarder,
    tell: Callable[[str], None] = lambda line: None,
    more: Callable[[Sequence[Step]], Findings | None] = lambda log: None,
) -> Result:
    """Train on any reward. Whatever that is, the evaluation and the `pass` curve are decided by programs."""
    workers = Workers()
    async with open_bench(plan.setup, workers, tell) as bench:
        trainer = Trainer(bench, plan.folder)
        before = [await trainer.score(suite, 0) for suite in plan.suites]
        await trainer.train(plan, rewarder)
        after = [await trainer.score(suite, plan.steps) for suite in plan.suites]
        result = training_result(plan, trainer.log, before, after, more(trainer.log))
        if workers.leads:
            save_result(result)
    return result
