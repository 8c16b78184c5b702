"""Which sandbox ran a run's code. A run may be resumed or verified in another, where rare code acts differently."""

from sparring.engine.journal import Journal
from sparring.sandbox import Sandbox


def record(journal: Journal, box: Sandbox) -> dict[str, str]:
    """What to store. `earlier` names the last sandbox that differed from its successor."""
    stored, now = _stored(journal), _of(box)
    earlier = _label(stored) if stored and _label(stored) != _label(now) else stored.get("earlier")
    return now | ({"earlier": earlier} if earlier else {})


def warnings(journal: Journal) -> list[str]:
    stored = _stored(journal)
    if "earlier" not in stored:
        return []
    return [
        f"This run has been resumed in another sandbox: {stored['earlier']}, then {_label(stored)}. "
        "`sparring verify` shows whether its records replay alike."
    ]


def doubts(journal: Journal, box: Sandbox) -> list[str]:
    """Why a replay in `box` may differ through no fault of the run."""
    stored = _stored(journal)
    used = [_label(stored), stored.get("earlier")] if stored else []
    others = [label for label in used if label not in (None, _label(_of(box)))]
    if not others:
        return []
    return [
        f"The run used the sandbox {others[0]}, and was replayed in {_label(_of(box))}. Code that depends on the "
        "Python version or on 32-bit sizes differs between them. SPARRING_SANDBOX chooses the back end."
    ]


def _stored(journal: Journal) -> dict[str, str]:
    return journal.meta("sandbox", dict[str, str]) or {}


def _of(box: Sandbox) -> dict[str, str]:
    return {"backend": box.backend, "python": box.python}


def _label(sandbox: dict[str, str]) -> str:
    return f"{sandbox['backend']} with Python {'.'.join(sandbox['python'].split('.')[:2])}"
