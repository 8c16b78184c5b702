"""`sparring teach`."""

from sparring.cli.output import JsonFlag
from sparring.cli.running import Models, Out, Overrides
from sparring.cli.train import Config, DryRun, lead_or_follow, show_work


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
    """Test whether a model learns most from the environments whose hints help it most."""
    from sparring.runner.arguments import Arguments
    from sparring.train.teaching.method import work

    arguments = Arguments("teach", config, out, models, overrides)
    return show_work(arguments, work, json) if dry_run else lead_or_follow(arguments, json)
