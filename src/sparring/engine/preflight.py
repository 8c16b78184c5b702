"""One cheap call to each model, so that a mistake shows before any money goes on the run."""

from sparring.engine.journal import PREFLIGHT
from sparring.engine.local_ledger import LocalLedger
from sparring.engine.run import Run
from sparring.errors import InputError, Missing, Stopped
from sparring.models.types import Message

_QUESTION = [Message("user", "This is a connection test. Reply with the one word OK.")]


async def preflight(run: Run, ledger: LocalLedger, spare_local: bool = False) -> None:
    """Ask with the run's own settings. A server that is merely failing just now does not stop the run.

    With `spare_local`, no `local` model is asked, and so no weights are loaded.
    """

    async def ask(model: str) -> Exception | None:
        try:
            answer = await run.scope(PREFLIGHT, model).ask(model, _QUESTION, stage=PREFLIGHT, read=str)
        except Missing as missing:
            fault = ledger.last_failure[model].fault if model in ledger.last_failure else None
            if fault in ("denied", "rejected"):
                return InputError(f"The first call failed, so the run did not start. {missing}")
            if fault in ("quota", "unreachable"):
                return Stopped(f"The first call failed, so the run did not start. {missing}")
            ledger.health[model].forgive()
            return None
        run.context.players[model].model.remember(answer.message)
        return None

    models = [
        name
        for name, player in run.context.players.items()
        if player.model.needs_preflight and not (spare_local and player.spec.provider == "local")
    ]
    if errors := [error for error in await run.gather(*map(ask, models)) if error]:
        kind = InputError if any(isinstance(error, InputError) for error in errors) else Stopped
        raise kind("\n".join(map(str, errors)))
