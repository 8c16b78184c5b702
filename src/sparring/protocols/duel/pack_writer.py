"""`sparring author`: a pack of admitted environments, written as in a duel but not played."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from sparring.engine.config import Config, Job
from sparring.engine.journal import Journal
from sparring.engine.locks import Lock
from sparring.engine.run import Run
from sparring.errors import InputError, Stopped
from sparring.play.checks import play_policy
from sparring.protocols.base import Load, Scenario
from sparring.protocols.duel import artefacts, packs
from sparring.protocols.duel.authoring import author_slot
from sparring.protocols.duel.dossiers import written_cases
from sparring.protocols.duel.duplicates import same_design
from sparring.protocols.duel.gate import Gate
from sparring.protocols.duel.layout import AUTHORING, ENVIRONMENTS, TOLD_OF, home, played_seeds
from sparring.protocols.duel.loads import authoring_loads
from sparring.protocols.duel.protocol import authoring_locks
from sparring.protocols.duel.records import Entry, Kept, Slot, Sources
from sparring.protocols.duel.scoring import productivity
from sparring.protocols.duel.settings import PUBLISHED, STOCK_DOMAINS, AuthorSettings, DuelSettings
from sparring.protocols.duel.standings import environment_cell
from sparring.protocols.duel.summary import unreviewed
from sparring.protocols.duel.tables import PRODUCTIVITY, productivity_row
from sparring.protocols.old import OldProtocol
from sparring.report.evidence import Case
from sparring.report.result import Findings
from sparring.results.tables import table
from sparring.run_files import RunFiles
from sparring.sandbox import Sandbox
from sparring.text import count_of, slug

AuthorJob = Job[AuthorSettings, Sources]
_SLOTS, _KEPT = "slots", "kept"
_LARGEST_BATCH = 32


class _Item(NamedTuple):
    gate: Gate
    slot: Slot

    @property
    def key(self) -> str:
        return self.slot.name


async def _write_one(run: Run, item: _Item) -> Entry:
    return await author_slot(run, item.gate, item.slot)


def _gate(job: AuthorJob) -> Gate:
    """The policy must also win the seeds that a duel with the same seed and the default count would play."""
    seeds = played_seeds(job.config.seed, DuelSettings().seeds)
    return Gate(job.settings, job.sources.brief, seeds, list(job.config.names))


def _most_slots(settings: AuthorSettings) -> int:
    return settings.count + (settings.count + 2 if settings.spare_slots is None else settings.spare_slots)


def _twin(entry: Entry, kept: list[Entry]) -> str | None:
    return next((other.slot.name for other in kept if same_design(entry.designs[-1], other.designs[-1])), None)


class PackWriter(OldProtocol[AuthorSettings, Sources]):
    settings, sources = AuthorSettings, Sources
    folder = Path(__file__).parent
    anchor = "executed"
    presets: ClassVar[dict[str, Any]] = {"published": PUBLISHED}
    paths = ("brief",)

    def read_sources(self, config: Config, settings: AuthorSettings, base: Path, stored: Sources | None) -> Sources:
        if config.programs:
            raise InputError(f"models.{config.programs[0]}: baseline programs write no environments.")
        return Sources(packs.read_brief(settings.brief, base, stored))

    def locks(self, job: AuthorJob) -> Iterator[Lock]:
        return authoring_locks("author", job.settings, job.sources.brief)

    def packaged(self, name: str) -> Path:
        raise InputError("`sparring author` needs no config: see `sparring author --help`.")

    async def play(self, run: Run, job: AuthorJob) -> bool:
        """In batches that grow with the pack: each is told of all before it, yet a large pack is written fast."""
        settings, gate = job.settings, _gate(job)
        domains = settings.domains or ([Path(settings.brief).stem] if settings.brief else STOCK_DOMAINS)
        kept: list[Entry] = []
        opened = 0
        await run.ledger.advance(ENVIRONMENTS, 0, settings.count)
        while len(kept) < settings.count:
            size = min(
                settings.count - len(kept),
                _most_slots(settings) - opened,
                max(1, opened // 2),
                _LARGEST_BATCH,
            )
            if size <= 0:
                failed = f"Only {len(kept)} of {count_of(opened, 'slot')} gave an admitted environment; see drafts/."
                raise Stopped(f"{failed} To try more, add --set author.spare_slots={2 * opened}.")
            batch = []
            for number in range(opened, opened + size):
                lap, step = divmod(number, len(domains))  # each lap, an author meets other domains
                author, domain = gate.models[(lap + step) % len(gate.models)], domains[step]
                slot = Slot(
                    f"{slug(domain)}-{number + 1:03}",
                    author,
                    domain,
                    tuple(e.slot.name for e in kept[-TOLD_OF:]),
                )
                slot = await run.scope(_SLOTS, str(number)).freeze(slot)
                # A slot that was begun by a model that has since left is passed over.
                finished = await run.scope(*home(slot.name), AUTHORING).peek(Entry)
                if finished or slot.author in gate.models:
                    batch.append(_Item(gate, slot))
            opened += size
            for entry in await run.scope(ENVIRONMENTS).map(_write_one, batch):
                if entry is None:
                    return False
                if entry.environment:
                    found = Kept(_twin(entry, kept) if settings.distinct else None)
                    if (await run.scope(*home(entry.slot.name), _KEPT).freeze(found)).repeats is None:
                        kept.append(entry)
                        await run.ledger.advance(ENVIRONMENTS, 1, 0)
        return True

    def _entries(self, journal: Journal, job: AuthorJob) -> Iterator[tuple[Entry, str, str]]:
        """Each finished slot up to the last that the pack needs, with its author's name and its status."""
        admitted = 0
        for slot in journal.records(Slot, (_SLOTS,)):
            entry, kept = (
                journal.record(Entry, (*home(slot.name), AUTHORING)),
                journal.record(Kept, (*home(slot.name), _KEPT)),
            )
            if entry and (kept or not entry.environment) and admitted < job.settings.count:
                status = "dropped" if kept is None else f"repeats {kept.repeats}" if kept.repeats else "admitted"
                admitted += status == "admitted"
                yield entry, job.config.names.get(slot.author, slot.author), status

    def score(self, journal: Journal, job: AuthorJob) -> Findings:
        entries = list(self._entries(journal, job))
        authors = {}
        for name in dict.fromkeys(author for _, author, _ in entries):
            own = [(entry, status == "admitted") for entry, author, status in entries if author == name]
            admitted = [ok for _, ok in own]
            authors[name] = {
                "slots": len(own),
                "admitted": sum(admitted),
                **productivity(admitted, [e for e, _ in own]),
            }
        environments = {e.slot.name: {"author": a, "domain": e.slot.domain, "status": s} for e, a, s in entries}
        count = sum(author["admitted"] for author in authors.values())
        kept = {entry.slot.name: entry.designs[-1].reviews for entry, _, status in entries if status == "admitted"}
        return Findings(
            "Environment pack",
            {"admitted": count, "authors": authors, "environments": environments},
            [f"{count} of the {job.settings.count} environments asked for are in {artefacts.PACK}/ of the run folder."],
            [
                table(
                    "Authoring",
                    "",
                    ["Author", *PRODUCTIVITY],
                    [productivity_row(*each) for each in authors.items()],
                    headline=True,
                ),
                table(
                    "Environments",
                    "A name opens the environment's plan, source, hint and checks.",
                    ["Environment", "Author", "Domain", "Status"],
                    [[environment_cell(n), *e.values()] for n, e in environments.items()],
                ),
            ],
            list(unreviewed(kept, job.settings)),
        )

    def cases(self, journal: Journal, job: AuthorJob) -> Iterator[Case]:
        return written_cases(journal, self._entries(journal, job), job.config)

    def save(self, journal: Journal, job: AuthorJob, folder: RunFiles) -> None:
        admitted = []
        for entry, author, status in self._entries(journal, job):
            kept = entry.environment if status == "admitted" else None
            artefacts.save_work(folder, author, entry, [], None, kept)
            admitted += [kept.name] if kept else []
        artefacts.retire_others(folder, admitted, journal.children((ENVIRONMENTS,)))

    async def verify(self, journal: Journal, job: AuthorJob, box: Sandbox) -> tuple[int, list[str]]:
        written = [entry.environment for entry, _, status in self._entries(journal, job) if status == "admitted"]
        plays = [(e, seed) for e in written if e and e.policy for seed in _gate(job).seeds]
        lost = [(e, seed) for e, seed in plays if not (await play_policy(box, e, seed)).trace.won]
        return len(plays), [f"{environment.name}: its policy loses seed {seed}." for environment, seed in lost]

    def loads(self, job: AuthorJob, scenario: Scenario) -> Iterator[Load]:
        models = list(job.config.names)
        slots = _most_slots(job.settings) if scenario == "high" else job.settings.count
        for model in models:
            yield from authoring_loads(job.settings, model, models, slots / len(models), scenario)
