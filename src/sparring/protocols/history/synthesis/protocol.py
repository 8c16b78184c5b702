"""`sparring synthesize`, as the runner sees it. The run folder becomes the world's folder."""

from collections.abc import Iterator
from pathlib import Path

from sparring import files
from sparring.engine.config import Config
from sparring.engine.journal import Journal
from sparring.engine.pins import Pin, content
from sparring.engine.prompts import Prompts, read_templates
from sparring.engine.run import Run
from sparring.errors import InputError, Missing
from sparring.protocols.base import Job, Load, Protocol, Scenario
from sparring.protocols.history.checks import check_world
from sparring.protocols.history.sources import WORLD_FILE, WorldSource, installed
from sparring.protocols.history.synthesis.records import Brief, Draft, SynthesisSettings
from sparring.protocols.history.synthesis.rules import STAGE, prompt_values, write_world
from sparring.report.result import Findings
from sparring.report.sections import Section
from sparring.run_files import RunFiles
from sparring.sandbox import Sandbox
from sparring.text import count_of, shorten, slug

SynthesisJob = Job[SynthesisSettings, Brief]
_DRAFTS, _ADMITTED, _SAMPLE_FILE, _EXAMPLE = "drafts", "admitted", "sample.md", "warehouse"
_REPLY_TOKENS: dict[Scenario, int] = {"low": 3000, "typical": 9000, "high": 24000}
_CODE_TOKENS, _CHARACTERS_A_TOKEN = 5000, 3.6


class Synthesize(Protocol[SynthesisSettings, Brief]):
    settings, sources = SynthesisSettings, Brief
    folder = Path(__file__).parent
    anchor = "executed"
    paths = ("spec",)

    def read_sources(self, config: Config, settings: SynthesisSettings, base: Path, stored: Brief | None) -> Brief:
        if config.programs:
            raise InputError(f"models.{config.programs[0]}: baseline programs write no worlds.")
        if settings.spec is None:
            raise InputError("Name the text file that specifies the world: sparring synthesize SPEC -m MODEL.")
        path = base / Path(settings.spec).expanduser()
        if stored and not path.exists():
            return stored
        if not (spec := files.read_text(path).strip()):
            raise InputError(f"{path}: the specification is empty.")
        return Brief(spec, stored.example if stored else installed()[_EXAMPLE].text)

    def pins(self, job: SynthesisJob) -> Iterator[Pin]:
        yield Pin("synthesize.", {"spec": content(job.sources.spec)})

    def packaged(self, name: str) -> Path:
        raise InputError("`sparring synthesize` needs no config: see `sparring synthesize --help`.")

    async def play(self, run: Run, job: SynthesisJob) -> bool:
        """Models take turns until one succeeds. Once a world is admitted, nothing more is bought."""
        complete = True
        for model in job.config.names:
            if await run.peek(Draft, _ADMITTED):
                break
            try:
                scope = run.scope(_DRAFTS, model)
                draft = await write_world(scope, model, job.sources, job.settings.repairs, job.config.seed)
            except Missing:
                complete = False
            else:
                if draft.admitted:
                    await run.freeze(draft, _ADMITTED)
        return complete or await run.peek(Draft, _ADMITTED) is not None

    def score(self, journal: Journal, job: SynthesisJob) -> Findings:
        drafts, names = list(journal.records(Draft, (_DRAFTS,))), job.config.names
        admitted = journal.record(Draft, (), _ADMITTED)
        tried = [sum(draft.model == model for draft in drafts) for model in names]
        failed = not admitted and min(tried) > job.settings.repairs
        summary = []
        if admitted:
            summary = [
                f"Draft {admitted.number} by {names.get(admitted.model, admitted.model)} passed every check. It is "
                f"{WORLD_FILE} in the run folder: give that folder to `sparring generate --world` or history.worlds.",
                f"No check shows that it follows the specification, or that its rules say what its code does. "
                f"Read {_SAMPLE_FILE} and {WORLD_FILE}.",
            ]
        elif failed:
            summary = [
                f"No world was admitted in {count_of(len(drafts), 'draft')}; {_DRAFTS}/ holds each, with the reasons. "
                f"To go on, add another model, or --set synthesize.repairs={job.settings.repairs + 4}."
            ]
        data = {
            "admitted": admitted is not None,
            "drafts": [
                {"model": names.get(d.model, d.model), "number": d.number, "ok": d.admitted, "problems": d.problems}
                for d in drafts
            ],
        }
        rows = [(names.get(d.model, d.model), d.number, shorten(_reasons(d, " "), 300)) for d in drafts]
        section = Section("Drafts", "", ["Model", "Draft", "Checks"], rows, headline=True)
        copied = admitted is not None and admitted.source.strip() == job.sources.example.strip()
        warnings = ["The admitted world is a copy of the example that the model was shown."] * copied
        return Findings("A new world", data, summary, [section], warnings, faulty=failed)

    def save(self, journal: Journal, job: SynthesisJob, folder: RunFiles) -> None:
        """A world.py that is already there stays, since the user may have edited it."""
        for draft in journal.records(Draft, (_DRAFTS,)):
            place = f"{_DRAFTS}/{slug(draft.model)}-{draft.number}"
            folder.write({f"{place}/checks.txt": _reasons(draft, "\n\n") + "\n"})
            if draft.source:
                folder.write({f"{place}/{WORLD_FILE}": draft.source})
        if admitted := journal.record(Draft, (), _ADMITTED):
            for name, text in ((WORLD_FILE, admitted.source), (_SAMPLE_FILE, admitted.sample)):
                if not (journal.folder / name).exists():
                    files.write_text(journal.folder / name, text)

    async def verify(self, journal: Journal, job: SynthesisJob, box: Sandbox) -> tuple[int, list[str]]:
        if not (admitted := journal.record(Draft, (), _ADMITTED)):
            return 0, []
        problems = await check_world(box, WorldSource("world", admitted.source), job.config.seed)
        return 1, [f"The admitted world fails the check {problem.check}: {problem.detail}" for problem in problems]

    def loads(self, job: SynthesisJob, scenario: Scenario) -> Iterator[Load]:
        prompt = Prompts(read_templates(self.folder / "prompts")).render("write", **prompt_values(job.sources))
        calls = 1 + {"low": 0, "typical": min(1, job.settings.repairs), "high": job.settings.repairs}[scenario]
        tokens = len(prompt) / _CHARACTERS_A_TOKEN + (calls - 1) / 2 * _CODE_TOKENS
        for model in list(job.config.names)[: None if scenario == "high" else 1]:
            yield Load(model, STAGE, calls, tokens, _REPLY_TOKENS[scenario])


def _reasons(draft: Draft, between: str) -> str:
    return between.join(f"{problem.check}: {problem.detail}" for problem in draft.problems) or "Passed."
