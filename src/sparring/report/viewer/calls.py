"""Conversations found in the table of calls, whether or not a case holds them."""

from collections.abc import Container, Iterator, Mapping

from sparring.engine.journal import Journal
from sparring.report.bundle import PROMPT
from sparring.report.evidence import Case, Pane

_ENDS = """
SELECT calls.id, scope, model, stage, outcome, detail FROM calls JOIN kinds ON kinds.id = kind
WHERE calls.id NOT IN (SELECT parent FROM calls WHERE parent IS NOT NULL) ORDER BY calls.id
"""


def loose_calls(journal: Journal, names: Mapping[str, str], held: Container[int | None]) -> Iterator[Case]:
    """The conversations that end with none of the `held` calls, such as preflights and failed tries."""
    scopes = {
        scope: (parent, name) for parent, name, scope in journal.db.execute("SELECT parent, name, id FROM scopes")
    }

    def path(scope: int) -> list[str]:
        parent, name = scopes.get(scope, (scope, ""))
        return [*path(parent), name] if parent < scope else []

    for call, scope, model, stage, outcome, detail in journal.db.execute(_ENDS).fetchall():
        if call in held:
            continue
        name, outcome = names.get(model, f"{model} (earlier)"), outcome.replace("_", " ")
        why = [Pane("What went wrong", text=journal.text(detail))] if detail else []
        yield Case(
            f"call/{call}",
            f"{name} at {stage}: {' / '.join(path(scope))}".removesuffix(": "),
            {"kind": "other call", "model": name, "outcome": outcome, "call stage": stage},
            [*why, Pane("The conversation", call, verdict=outcome)],
        )


def calls_that_hold(journal: Journal, wanted: str) -> set[int]:
    """The calls whose conversation holds a text, which is given in lower case."""
    texts = {text for text, body in journal.db.execute("SELECT id, body FROM texts") if wanted in body.lower()}
    found: set[int] = set()
    query = "SELECT id, parent, prompt, content, reasoning FROM calls ORDER BY id"
    for call, parent, prompt, content, reasoning in journal.db.execute(query) if texts else ():
        if (
            parent in found
            or content in texts
            or reasoning in texts
            or any(not texts.isdisjoint(message[1:3]) for message in PROMPT.decode(prompt))
        ):
            found.add(call)
    return found
