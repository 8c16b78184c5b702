"""Says where most of a model's calls gave nothing that could be used, and quotes one of them."""

from collections import Counter
from collections.abc import Iterator

from sparring.engine.config import Config
from sparring.engine.empty_responses import scored_empty_responses
from sparring.engine.journal import Journal
from sparring.engine.outcomes import Outcomes, failed_tries, outcomes_by_stage
from sparring.models.types import Outcome
from sparring.report.alarms import Alarm, quoted
from sparring.report.sentences import listed
from sparring.text import count_of

_FEWEST = 2  # so that one slip in a small stage raises no alarm
_KINDS = {
    Outcome.EMPTY: "empty",
    Outcome.UNPARSED: "unparsed, with no answer in the form that was asked for",
    Outcome.TRUNCATED: "cut off at the output cap",
    Outcome.REFUSED: "refused",
    Outcome.TOO_LONG: "too long for the model's context",
    Outcome.ERROR: "lost to the service",
}


def unusable_replies(journal: Journal, config: Config, release: str) -> Iterator[str]:
    """Each stage is looked at, since a model may fail in one role alone. `release` is the one that began the run."""
    outcomes, tries = outcomes_by_stage(journal), failed_tries(journal)
    blank = scored_empty_responses(journal) if release == "0.1.0" else Counter[str]()
    for model, name in config.names.items():
        stages = outcomes.get(model, {})
        whole = sum((each.counts for each in stages.values()), Counter[Outcome]())
        fewest = 1 if _unusable(whole) > whole.total() / 2 else _FEWEST
        failing = {
            stage: each
            for stage, each in sorted(stages.items())
            if _unusable(each.counts) >= fewest and _unusable(each.counts) > each.counts.total() / 2
        }
        count, error = tries.get(model, (0, ""))
        if failing:
            yield _mostly_unusable(journal, name, failing)
        elif count >= _FEWEST and count > (replies := whole.total() - whole[Outcome.ERROR]):
            yield (
                f"{Alarm.FAILED_TRIES} the service gave an empty response or an error to {count:,} of {name}'s "
                f"{count + replies:,} tries. No score counts a failed try. The last of them: {quoted(error)}."
            )
        if model in blank and model not in config.programs:
            yield (
                f"{Alarm.EMPTY_SCORED} {count_of(blank[model], 'call')} to {name} came back with no text and no "
                "output tokens, and Sparring 0.1.0 counted that against the model. It is the service's fault, so "
                f"{name}'s scores may be too low. Resuming the run asks them again where it can. "
                f"If some remain, set a new models.{name}.revision."
            )


def _unusable(counts: Counter[Outcome]) -> int:
    return counts.total() - counts[Outcome.ANSWERED]


def _mostly_unusable(journal: Journal, name: str, stages: dict[str, Outcomes]) -> str:
    counts = sum((each.counts for each in stages.values()), Counter[Outcome]())
    kinds = sorted((kind for kind in _KINDS if counts[kind]), key=lambda kind: -counts[kind])
    example = max(stages.values(), key=lambda each: each.counts[kinds[0]]).example(journal, kinds[0])
    if example.content.strip() or not (example.reasoning or example.detail):
        shown = f"One such reply: {quoted(example.content)}"
    elif example.reasoning:
        shown = f"One has no text outside its reasoning, which is: {quoted(example.reasoning)}"
    else:
        shown = f"One ended with this message: {quoted(example.detail)}"
    effect = "rest on the few calls that are left" if kinds[0] == Outcome.ERROR else "say little about its skill"
    return (
        f"{Alarm.UNUSABLE} {_unusable(counts):,} of {name}'s {count_of(counts.total(), 'call')} at "
        f"{listed(list(stages))} gave nothing to use ({'; '.join(f'{counts[k]:,} {_KINDS[k]}' for k in kinds)}). "
        f"Its results there {effect}. {shown}."
    )
