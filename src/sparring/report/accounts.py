"""The sections that every report has: score against cost, how calls ended, and what they cost."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from sparring.engine.accounts import Accounts, Outlay, Spend, read_outlays
from sparring.engine.config import Config
from sparring.engine.journal import Journal
from sparring.report.result import Headline
from sparring.report.sections import Amount, Cell, Scatter, Section, frontier
from sparring.stats.intervals import Estimate, Share, share
from sparring.text import count_of, shorten

_ALIKE = 0.02  # an axis would make closer costs look far apart
_LONGEST_NAMES = 200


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


def account_sections(accounts: Accounts, config: Config) -> list[Section]:
    def spending(name: str, spend: Spend) -> list[Cell]:
        tokens = (spend.input_tokens, spend.cached_tokens, spend.output_tokens, spend.reasoning_tokens)
        return [name, spend.calls, *tokens, price_tag(spend)]

    def answered_as(name: str) -> list[Cell]:
        return [shorten(", ".join(accounts.served[name]), _LONGEST_NAMES)] if shows_names else []

    labels = config.labels
    shows_names = any(set(names) - {config.models[name].remote_name} for name, names in accounts.served.items())
    everyone = accounts.outcomes.values()
    kinds = [kind for kind in next(iter(everyone)) if kind == "answered" or any(counts[kind] for counts in everyone)]
    has_trouble = kinds != ["answered"]
    columns = ["Calls", "Input tokens", "of them cached", "Output tokens", "of them reasoning", "Cost"]
    return [
        Section(
            "Replies",
            "Errors are the service's failures, and are never scored. Any other unusable reply is the model's own."
            * has_trouble,
            ["Model", *(kind.replace("_", " ").capitalize() for kind in kinds), *["Answered as"] * shows_names],
            [
                [labels[name], *(counts[kind] for kind in kinds), *answered_as(name)]
                for name, counts in accounts.outcomes.items()
            ],
            headline=has_trouble or shows_names,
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


def score_against_cost(
    journal: Journal, config: Config, headline: Headline | None, items: Mapping[str, Mapping[str, Mapping[str, float]]]
) -> Section:
    """Each model's headline score, or else the mean of its `Protocol.items`, against what its replies took."""
    headline = headline or Headline("Mean score (%)", {name: _mean(units) for name, units in items.items()})
    outlays = read_outlays(journal, config.names, headline.stages, headline.calls)
    scored = [(name, score, outlays.get(name, Outlay())) for name, score in headline.scores.items() if score]
    scored.sort(key=lambda each: -each[1].value)
    measure, axis, reason = _yardstick([outlay for _, _, outlay in scored])
    points = [(config.labels[name], getattr(outlay, measure), score) for name, score, outlay in scored]
    best = frontier(points)
    digits = 0 if any(abs(score.value) >= 100 for _, score, _ in scored) else 1

    def row(name: str, score: Estimate, outlay: Outlay) -> list[Cell]:
        label, cost = config.labels[name], "unknown" if outlay.dollars is None else dollars(outlay.dollars)
        shown = score if headline.shares else Amount(score, digits)
        return [label, shown, cost, outlay.tokens, outlay.calls, "yes" if label in best else "no"]

    stages = f"the {'stages' if len(headline.stages) > 1 else 'stage'} behind this score ({', '.join(headline.stages)})"
    stages = stages if headline.calls is None else "the calls behind this score"
    counted = f"Cost is what each model spent in {stages if headline.stages else 'the whole run'}.{reason}"
    costs = [cost for _, cost, _ in points]
    # Calls say too little of cost to be drawn.
    differ = measure != "calls" and bool(costs) and max(costs) > (1 + _ALIKE) * min(costs)
    reading = f"Up and to the left is better. {counted}" if differ else counted
    return Section(
        "Score against cost",
        f"{headline.meaning} {reading} On the frontier, no other model scores more for as little; it goes by the "
        "values, so mind the 95% intervals.".lstrip(),
        ["Model", headline.title, "Cost", "Tokens", "Calls", "On the frontier"],
        [row(*each) for each in scored],
        [Scatter(headline.title, axis, points, headline.shares, "frontier")] if differ else [],
        links=[[None, {**headline.evidence, headline.facet: name}, None, None, None, None] for name, _, _ in scored],
    )


def _mean(units: Mapping[str, Mapping[str, float]]) -> Estimate | None:
    return share(
        Share.of_units([fmean(unit.values()) for unit in units.values() if unit], sum(map(len, units.values())))
    )


def _yardstick(outlays: Sequence[Outlay]) -> tuple[str, str, str]:
    """The first measure that all models can be compared by, its axis, and why it is not money."""
    if any(outlay.dollars is None for outlay in outlays):
        why = "Some calls have no price"
    elif not any(outlay.dollars for outlay in outlays):
        why = "No model charged anything"
    else:
        return "dollars", "Cost in US dollars", ""
    if any(outlay.tokens for outlay in outlays):
        return "tokens", "Tokens read and written", f" {why}, so tokens stand in for money."
    return "calls", "Calls", f" {why} and no tokens were counted, so calls stand in for money."
