"""`sparring demo`."""

from pathlib import Path

from sparring.cli.output import JsonFlag, say, show
from sparring.cli.protocol import ExecutorFlag
from sparring.cli.running import carry_out
from sparring.cli.trend import demo_trend
from sparring.errors import UNDECIDED


def demo(
    protocol: str = "duel", /, *, out: Path | None = None, executor: ExecutorFlag = "local", json: JsonFlag = False
) -> int:
    """A real run with built-in programs as players: no key, no network.

    Parameters
    ----------
    protocol
        The protocol to show, or trend.
    out
        The run folder. By default, runs/demo-PROTOCOL.
    """
    from sparring.protocols.base import load_protocol
    from sparring.runner.arguments import Arguments

    if protocol == "trend":
        demo_trend(out or Path("runs", "demo-trend"), json)
        return 0
    config = load_protocol(protocol).packaged("demo")
    say("The players in this demo are built-in programs, not language models.")
    status = carry_out(Arguments(protocol, config, out or Path("runs", f"demo-{protocol}"), executor=executor), json)
    (say if json else show)(
        "\nWith real models (drop --dry-run once you have seen the cost):\n"
        f"  sparring {protocol} -m chat/MODEL_A -m chat/MODEL_B --base-url http://127.0.0.1:8000/v1 --dry-run"
    )
    return 0 if status in (1, UNDECIDED) else status  # finding the faults that were planted is what a demo is for
