"""`sparring teach`."""

from sparring.cli.output import JsonFlag, say
from sparring.cli.running import Models, Out, Overrides
from sparring.cli.train import Config, DryRun, run_to_end, show_work


def teach(
    config: Config = None,
    /,
    *,
    models: Models = (),
    out: Out = None,
    overrides: Overrides = (),
    dry_run: DryRun = False,
    json: JsonFlag = False,
) -> int:
    """Rank sets of environments by a learner's hint lift, train a copy on each, and set lift against gain."""
    from sparring.runner.arguments import Arguments
    from sparring.train.teaching import design, study

    order = Arguments("teach", config, out, models, overrides)
    if dry_run:
        return show_work(design.design_study(order).work, json)
    return run_to_end(lambda: study.teach(order, say), json)
