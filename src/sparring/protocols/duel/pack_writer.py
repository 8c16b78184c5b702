"""`sparring author`: a pack of admitted environments, written as in a duel but not scored."""

import functools
import itertools
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sparring.engine.config import Config
from sparring.engine.lookups import Conversations
from sparring.engine.run import Run
from sparring.errors import Exhausted, InputError, Missing
from sparring.play.checks import play_policy
from sparring.play.environment import Environment
from sparring.protocols.base import Load, Protocol, Scenario
from sparring.protocols.duel import cases, estimates, inputs, report, saving, summary
from sparring.protocols.duel.authoring import author_slot
from sparring.protocols.duel.duplicates import same_design
from sparring.protocols.duel.layout import AUTHORING, ENVIRONMENTS, TOLD_OF, Terms, home, played_seeds, roles
from sparring.protocols.duel.records import Design, Entry, Kept, Slot, Sources
from sparring.protocols.duel.settings import PUBLISHED, PUBLISHED_SEEDS, STOCK_DOMAINS, AuthorSettings
from sparring.protocols.duel.story import Story
from sparring.protocols.duel.tables import environments
from sparring.report.conclusion import RUN, Conclusion
from sparring.report.evidence import Case
from sparring.report.result import Findings
from sparring.results.results import Results
from sparring.results.tables import Linked, Row, linked, table
from sparring.text import count_of, shorten, slug

AuthorConfig = Config[AuthorSettings, Sources]
_LARGEST_BATCH = 32
_PATIENCE = 4  # slots that may fail before any succeeds
_CAUSES = {
    "no_plan": "a reply with no plan",
    "duplicate": "repeating another",
    "rejected": "the review",
    "password": "the password review",
    "easy": "being won at every level",
    "unreviewed": "a review with no verdict",
}
_log = logging.getLogger(__name__)
_COUNTS = {"slots": "Tried", "admitted": "Admitted", "repairs": "Repairs", "restarts": "Restarts"}
_COUNTS_NOTE = "An environment that fails a check goes back for repair. A restart begins again with a new plan."


class _Item(NamedTuple):
    terms: Terms
    slot: Slot

    @property
    def key(self) -> str:
        return self.slot.name


def _terms(config: AuthorConfig) -> Terms:
    """The policy must also win the seeds that a duel on the pack would play by default."""
    return Terms(config.settings, config.sources.brief, played_seeds(config.seed, PUBLISHED_SEEDS), *roles(config))


async def write_pack(run: Run, config: AuthorConfig) -> None:
    """In batches that grow with the pack: each is told of all before it, yet a large pack is written fast."""
    settings, kept, opened, causes = config.settings, list[Entry](), 0, Counter[str]()
    terms = _terms(config)
    await run.advance(ENVIRONMENTS, total=settings.count)
    while len(kept) < settings.count:
        size = min(settings.count - len(kept), settings.most_slots - opened, max(1, opened // 2), _LARGEST_BATCH)
        if size <= 0 or (not kept and await _is_hopeless(run, config, opened)):
            failed = f"Only {len(kept)} of {count_of(opened, 'slot')} gave an admitted environment; see drafts/."
            if causes:
                failed += f" Designs were lost to: {', '.join(f'{cause} ({n})' for cause, n in causes.most_common(3))}."
            raise Exhausted.after(failed, f"author.spare_slots={2 * opened}") if run.live else Missing(failed)
        batch = [await run.unless_missing(_open_slot(run, terms, n, kept)) for n in range(opened, opened + size)]
        opened += size
        for entry in await run.scope(ENVIRONMENTS).map(_write, [_Item(terms, slot) for slot in batch if slot]):
            if entry:
                causes.update(_cause(design) for design in entry.designs if design.fate != "admitted")
                author = config.names.get(entry.slot.author, entry.slot.author)
                await run.unless_missing(_keep_if_new(run.scope(*home(entry.slot.name)), terms, entry, author, kept))
            elif run.live:
                return


async def _is_hopeless(run: Run, config: AuthorConfig, failed: int) -> bool:
    """Each model has had a turn, the user has not asked for more, and no earlier execution went further."""
    is_patient = config.settings.spare_slots is not None or failed < max(
        _PATIENCE, len(config.settings.authors or config.names)
    )
    return not is_patient and await run.scope("slots", failed).peek(Slot) is None


def _cause(design: Design) -> str:
    if design.fate == "failed_checks":
        return f"the `{design.drafts[-1].problems[0].check}` check"
    return _CAUSES[design.fate]


async def _open_slot(run: Run, terms: Terms, number: int, kept: Sequence[Entry]) -> Slot | None:
    """None for a slot that was begun by a model that has since left."""
    domains = terms.settings.domains or ([Path(terms.settings.brief).stem] if terms.settings.brief else STOCK_DOMAINS)
    lap, step = divmod(number, len(domains))  # each lap, an author meets other domains
    author, domain = terms.models[(lap + step) % len(terms.models)], domains[step]
    slot = Slot(f"{slug(domain)}-{number + 1:03}", author, domain, tuple(each.slot.name for each in kept[-TOLD_OF:]))
    slot = await run.scope("slots", number).freeze(slot)
    finished = await run.scope(*home(slot.name), AUTHORING).peek(Entry)
    return slot if finished or slot.author in terms.models else None


async def _write(run: Run, item: _Item) -> Entry:
    numbers = itertools.count(1)

    def tell(design: Design) -> None:
        reason = shorten(design.reason, 300)
        _log.info("%s, try %d: a design is dropped because of %s: %s", item.key, next(numbers), _cause(design), reason)

    return await author_slot(run, item.terms, item.slot, tell=tell)


async def _keep_if_new(run: Run, terms: Terms, entry: Entry, author: str, kept: list[Entry]) -> None:
    """Adds an admitted environment to `kept`, unless it repeats one that is there."""
    story = Story(entry.slot.name, author, entry.slot.domain, "dropped", entry.environment, entry)
    if environment := story.environment:
        rivals = kept if terms.settings.distinct and run.live else ()
        twin = next((other.slot.name for other in rivals if same_design(entry.designs[-1], other.designs[-1])), None)
        story.repeats = (await run.scope("kept").freeze(Kept(twin))).repeats
        if story.repeats is None:
            story.status = "admitted"
            kept.append(entry)
            await run.advance(ENVIRONMENTS, done=1)
            for seed in terms.seeds if environment.policy else ():
                await run.verify(functools.partial(_policy_fault, run, environment, seed), str(seed))
    run.note(story)


async def _policy_fault(run: Run, environment: Environment, seed: int) -> str | None:
    won = (await play_policy(run.sandbox, environment, seed)).trace.won
    return None if won else f"{environment.name}: its policy loses seed {seed}."


def _findings(results: Results[AuthorSettings, Sources]) -> Findings:
    stories, settings = results.records(Story), results.config.settings
    admitted = [story for story in stories if story.status == "admitted"]
    names = dict.fromkeys(story.author for story in stories)
    authors = {name: report.productivity([story for story in stories if story.author == name]) for name in names}
    written = {
        story.name: {"author": story.author, "domain": story.domain, "level": story.level, "status": story.fate}
        for story in stories
    }
    yields: list[Row] = [[n, *linked(environments(author=n), *map(a.get, _COUNTS))] for n, a in authors.items()]
    rows: list[Row] = [[Linked(name, environments(environment=name)), *each.values()] for name, each in written.items()]
    note = "A name opens the environment's plan, source, hint and checks."
    made = f"{len(admitted)} of the {settings.count} environments asked for are in {saving.PACK}/ of the run folder."
    conclusion = Conclusion(
        [made],
        "programs checked that each one runs, repeats itself on a seed, and is seldom won by blind play. "
        "No check shows that it follows your brief, or how hard your model finds it.",
        f"Read a few in the report's table Environments. Then score any model with `sparring duel -m MODEL "
        f"--set duel.environments={RUN}/{saving.PACK} --out {RUN}-scored`.",
    )
    return Findings(
        "Environment pack",
        {"admitted": len(admitted), "authors": authors, "environments": written},
        [] if admitted else [made],
        [
            table("Authoring", _COUNTS_NOTE, ["Author", *_COUNTS.values()], yields, headline=True),
            table("Environments", note, ["Environment", "Author", "Domain", "Level", "Status"], rows),
        ],
        list(summary.unreviewed(admitted, settings)),
        anchoring="No model was scored. A design must pass the programs' checks, and any review by models.",
        conclusion=conclusion if admitted else None,
        about="Models wrote environments: text games, scored by a program, on which to test or train a model.",
    )


def _cases(results: Results[AuthorSettings, Sources]) -> Iterator[Case]:
    talks = Conversations(results.journal)
    return (cases.environment_case(results, talks, story) for story in results.records(Story))


def _read_sources(config: Config[AuthorSettings], base: Path, stored: Sources | None) -> Sources:
    settings = config.settings
    return Sources(inputs.read_brief(settings.brief, base, stored))


def _refuse_baseline(name: str) -> None:
    raise InputError("baseline programs write no environments.")


def _expected_calls(config: AuthorConfig, scenario: Scenario) -> Iterator[Load]:
    terms, slots = _terms(config), config.settings.most_slots if scenario == "high" else config.settings.count
    for model in terms.models:
        yield from estimates.authoring_calls(terms, model, slots / len(terms.models), scenario)


PROTOCOL = Protocol(
    name="author",
    settings=AuthorSettings,
    run=write_pack,
    needs_config=False,
    presets={"published": PUBLISHED},
    paths=("brief",),
    sources=Sources,
    check_config=inputs.check_roles,
    read_sources=_read_sources,
    baseline=_refuse_baseline,
    locks=lambda config: inputs.authoring_locks("author", config.settings, config.sources.brief),
    migrate=lambda stored: {"level_plays": 0} | stored,
    calls=_expected_calls,
    report=_findings,
    cases=_cases,
    rollouts=None,
    save=saving.save,
)
