"""The sections that every report ends with: how calls ended, and what they cost."""

from sparring.engine.accounts import Accounts, Spend
from sparring.report.sections import Cell, Section
from sparring.text import count_of


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 1 or not amount else f"${amount:.4f}"


def price_tag(spend: Spend) -> str:
    """Unknown cost is said to be unknown."""
    if spend.total is not None:
        return dollars(spend.total)
    if spend.at_most is not None:
        return f"{dollars(spend.known)} to {dollars(spend.at_most)}"
    unknown = f"unknown for {count_of(spend.unknown_calls, 'call')}"
    return f"{dollars(spend.known)}, and {unknown}" if spend.known else unknown


def account_sections(accounts: Accounts, labels: dict[str, str]) -> list[Section]:
    def spending(name: str, spend: Spend) -> list[Cell]:
        tokens = (spend.input_tokens, spend.cached_tokens, spend.output_tokens, spend.reasoning_tokens)
        return [name, spend.calls, *tokens, price_tag(spend)]

    everyone = accounts.outcomes.values()
    kinds = [kind for kind in next(iter(everyone)) if kind == "answered" or any(counts[kind] for counts in everyone)]
    columns = ["Calls", "Input tokens", "of them cached", "Output tokens", "of them reasoning", "Cost"]
    return [
        Section(
            "Replies",
            "Errors are the plumbing's and are never scored. Any other unusable reply is the model's own.",
            ["Model", *(kind.replace("_", " ").capitalize() for kind in kinds)],
            [[labels[name], *(counts[kind] for kind in kinds)] for name, counts in accounts.outcomes.items()],
            headline=True,
        ),
        Section(
            "Cost by model",
            "Over every execution of this run.",
            ["Model", *columns],
            [spending(labels.get(name, name), spend) for name, spend in accounts.cost.by_model.items()],
        ),
        Section(
            "Cost by stage",
            "",
            ["Stage", *columns],
            [spending(*each) for each in accounts.cost.by_stage.items()],
        ),
    ]
