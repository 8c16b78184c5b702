"""What a synthesis shows and saves: each draft with its checks, and the admitted world."""

from sparring import files
from sparring.protocols.history.sources import WORLD_FILE
from sparring.protocols.history.synthesis.method import ADMITTED, DRAFTS
from sparring.protocols.history.synthesis.records import Brief, Draft, SynthesisSettings
from sparring.report.conclusion import RUN, Conclusion
from sparring.report.result import Findings
from sparring.report.sections import Section
from sparring.results.results import Results
from sparring.run_files import RunFiles
from sparring.text import count_of, shorten, slug

_SAMPLE_FILE = "sample.md"


def findings(results: Results[SynthesisSettings, Brief]) -> Findings:
    """The drafts of models that have left the run are listed too."""
    config, names = results.config, results.config.names
    drafts, admitted = list(results.journal.records(Draft, (DRAFTS,))), results.journal.record(Draft, (), ADMITTED)
    tried = [sum(draft.model == model for draft in drafts) for model in names]
    failed = not admitted and min(tried) > config.settings.repairs
    summary, conclusion = [], None
    if admitted:
        author = names.get(admitted.model, admitted.model)
        conclusion = Conclusion(
            [f"Draft {admitted.number} by {author} passed every check. It is {WORLD_FILE} in the run folder."],
            "no check shows that it follows the specification, or that its rules say what its code does.",
            f"Read {_SAMPLE_FILE} and {WORLD_FILE}. Then write questions with "
            f"`sparring generate --world {RUN} --count 10 --out samples.jsonl`, or score a model with "
            f"`sparring history -m MODEL --set history.worlds={RUN} --out {RUN}-scored`.",
        )
    elif failed:
        summary = [
            f"No world was admitted in {count_of(len(drafts), 'draft')}; {DRAFTS}/ holds each, with the reasons. "
            f"To go on, add another model, or --set synthesize.repairs={config.settings.repairs + 4}."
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
    copied = admitted is not None and admitted.source.strip() == config.sources.example.strip()
    warnings = ["The admitted world is a copy of the example that the model was shown."] * copied
    about = "A world is a program that makes up logs of events on one subject, with questions to test models on them."
    return Findings("A new world", data, summary, [section], warnings, failed, conclusion=conclusion, about=about)


def save(results: Results[SynthesisSettings, Brief], folder: RunFiles) -> None:
    """A world.py that is already there stays, since the user may have edited it."""
    for draft in results.journal.records(Draft, (DRAFTS,)):
        place = f"{DRAFTS}/{slug(draft.model)}-{draft.number}"
        folder.write({f"{place}/checks.txt": _reasons(draft, "\n\n") + "\n"})
        if draft.source:
            folder.write({f"{place}/{WORLD_FILE}": draft.source})
    if admitted := results.journal.record(Draft, (), ADMITTED):
        for name, text in ((WORLD_FILE, admitted.source), (_SAMPLE_FILE, admitted.sample)):
            if not (results.journal.folder / name).exists():
                files.write_text(results.journal.folder / name, text)


def _reasons(draft: Draft, between: str) -> str:
    return between.join(f"{problem.check}: {problem.detail}" for problem in draft.problems) or "Passed."
