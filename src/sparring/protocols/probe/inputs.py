"""Reads the user's files, and refuses settings under which the method cannot work."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from sparring.engine.config import Config
from sparring.engine.locks import Lock
from sparring.errors import InputError, suggestion
from sparring.files import read_source
from sparring.grading.corpus.index import open_index
from sparring.grading.values import same
from sparring.protocols.probe.layout import Layout, ProbeConfig
from sparring.protocols.probe.questions import tokens
from sparring.protocols.probe.records import Sources
from sparring.protocols.probe.settings import ProbeSettings
from sparring.steps.benchmark import Columns
from sparring.steps.benchmark.reading import items_in, open_table
from sparring.steps.questions import Question
from sparring.text import fingerprint, shorten

RULES = 2
_LONGEST_NAME = 4  # words. A right answer that is longer cannot be expected in the same words as the gold one


def read_sources(config: Config[ProbeSettings], base: Path, stored: Sources | None) -> Sources:
    settings = config.settings
    _check_roles(config, layout := Layout.of(config))
    stored = stored or Sources(rules=RULES)
    sources = Sources(questions_name=settings.questions, rules=stored.rules)
    if settings.questions:
        kept = (stored.questions, list[str]()) if stored.questions_name == settings.questions else None
        sources.questions, sources.warnings = read_source(settings.questions, base, read_questions, kept)
        # A question's text keeps the scope of the first row that had it, whatever else in that row is mended.
        sources.scopes = dict(stored.scopes)
        for question in (*stored.questions, *sources.questions):
            sources.scopes.setdefault(fingerprint(question.question), question.key)
    if sources.rules > 1:  # a run that let players judge themselves can still be resumed for its finished work
        _check_judges(config, layout, sources)
    if settings.corpus:
        sources.corpus = str((base / Path(settings.corpus).expanduser()).resolve())
        with open_index(sources.corpus) as index:
            sources.corpus_version = index.fingerprint
    return sources


def read_questions(path: Path) -> tuple[list[Question], list[str]]:
    """The distinct questions of a table, and what to tell the user about it."""
    table = open_table(path, columns := Columns(images="", by=[]))
    benchmark, questions = items_in(table, columns, default_kind="judged"), dict[str, tuple[int, Question]]()
    rows = zip(benchmark.items, table.text("verification"), table.text("dimension"), strict=True)
    for row, (item, verification, dimension) in enumerate(rows):
        label = dimension.strip().lower() or "unlabelled"
        read = replace(item.posed(None), verification=verification.strip(), dimension=label)
        first_row, first = questions.setdefault(read.question, (row, read))
        # A puzzle may have many witnesses.
        if read.kind != "puzzle" and not same(read.answer, first.answer, question=read.question):
            other = f"{table.place(first_row)} answers the same question with '{shorten(first.answer, 60)}'"
            cause = f"conflicts with another row: {other}. Delete the row that is wrong"
            raise table.error(row, benchmark.columns["answer"], cause)
    repeats = len(table) - len(questions)
    left_out = [f"{path}: repeated rows left out: {repeats:,}."] * (repeats > 0)
    return [question for _, question in questions.values()], benchmark.warnings + left_out


def locks(config: ProbeConfig) -> Iterator[Lock]:
    kind = "a suite of saved questions" if config.settings.questions else "a tournament"
    yield Lock("probe.", {"questions: the run": kind})


def _check_roles(config: Config, layout: Layout) -> None:
    settings, names = layout.settings, [config.names[player] for player in layout.players]
    if len(names) < 2 and not settings.questions:
        raise InputError("A tournament needs two players or more. To test one model, give it probe.questions.")
    if unknown := [name for name in settings.reference if name not in names]:
        raise InputError(f"probe.reference: '{unknown[0]}' is no player. {suggestion(unknown[0], names)}")
    if settings.audit_judges and not layout.judges:
        raise InputError("probe.audit_judges: the puzzle mode has no judge to audit.")
    if set(layout.judges) & set(config.programs) and not set(layout.players) <= set(config.programs):
        raise InputError("probe.judges: a baseline program cannot judge a model. Name a model as the judge.")


def _check_judges(config: Config, layout: Layout, sources: Sources) -> None:
    """Refuses work that only a judge can decide, where every judge is one of the players concerned."""
    if layout.settings.mode == "judged" and (pairs := layout.unjudged_pairs()):
        first, second = (config.names[player] for player in pairs[0])
        raise InputError(
            f"probe.mode: the judged mode needs a judge for the matches of {first} and {second}, and neither of them "
            "may be it, under any name. Add another model and name it in probe.judges, or set probe.mode to "
            '"checked", in which programs can decide alone.'
        )
    judged = [] if layout.eligible(layout.players) else [q for q in sources.questions if q.kind == "judged"]
    if long := [q for q in judged if sum(map(str.isalpha, tokens(q.answer))) > _LONGEST_NAME]:
        raise InputError(
            f"probe.judges: only a judge can mark an answer such as '{shorten(long[0].answer, 60)}', and no model "
            "that answers the questions may judge them, under any name. Add another model and name it in "
            'probe.judges, or give such rows the kind "computed" to mark them by value.'
        )
