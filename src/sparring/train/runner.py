"""`sparring train`, from a config to a result."""

from collections.abc import Callable

from sparring.protocols.planning import Order
from sparring.report.result import Result
from sparring.train.findings import save_result, training_result
from sparring.train.plan import Plan, plan_training
from sparring.train.steps import Rewarder, reward_passes
from sparring.train.trainer import Trainer, open_bench
from sparring.train.workers import Workers


async def train(order: Order, tell: Callable[[str], None] = lambda line: None) -> Result:
    """Run or resume. `tell` takes each line of progress."""
    return await follow(plan_training(order), reward_passes, tell)


async def follow(plan: Plan, rewarder: Rewarder, tell: Callable[[str], None] = lambda line: None) -> Result:
    """Train on any reward. Whatever that is, the evaluation and the `pass` curve are decided by programs."""
    workers = Workers()
    async with open_bench(plan.setup, workers, tell) as bench:
        trainer = Trainer(bench, plan.folder)
        before = [await trainer.score(suite, 0) for suite in plan.suites]
        await trainer.train(plan, rewarder)
        after = [await trainer.score(suite, plan.steps) for suite in plan.suites]
        result = training_result(plan, trainer.log, before, after)
        if workers.leads:
            save_result(result)
    return result
