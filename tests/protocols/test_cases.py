"""From a number to its evidence, in every protocol but the duel. All players are programs or scripts."""

import re
import shutil
import sqlite3
from statistics import fmean
from typing import NamedTuple

import pytest

import sparring
from benchmarks.audit import Judge
from benchmarks.audit import rows as audit_rows
from sparring.engine.journal import Journal
from sparring.report.sampling import Catalogue
from sparring.report.sections import Amount, value_of
from sparring.runner.stored import StoredRun
from tests.support.histories import boxed
from tests.support.histories import config as history_config
from tests.support.server import ChatServer
from tests.support.shared import ROOT

PROTOCOLS = ["probe", "history", "practice", "audit", "evolve", "pipeline"]
FRESH = ["tournament", "suite", "judged history", "edited audit"]


class Opened(NamedTuple):
    sections: list
    headline: object
    cases: list
    last_calls: set

    def select(self, where):
        return [self.cases[place] for place in sorted(Catalogue(self.cases).select(where))]

    def cells(self, title, column):
        """Each value in the matching columns of the matching sections, with the cases that it links to."""
        found = [
            (value_of(cell.value if isinstance(cell, Amount) else cell), self.select(where))
            for section in self.sections
            for row, links in zip(section.rows, section.links, strict=False)
            for name, cell, where in zip(section.columns, row, links, strict=True)
            if where and re.match(title, section.title) and re.fullmatch(column, name)
        ]
        assert found
        return found


def opened(folder):
    """Fails if a protocol reads any message's text."""
    with Journal.read(folder) as journal:
        run = StoredRun.of(journal)
        findings = run.protocol.report(results := run.results())
        replies = journal.db.execute(
            "SELECT calls.id, parent FROM calls JOIN kinds ON kinds.id = kind WHERE content AND stage != 'preflight'"
        ).fetchall()
        journal.db.set_authorizer(lambda _, table, *__: sqlite3.SQLITE_DENY if table == "texts" else sqlite3.SQLITE_OK)
        last_calls = {call for call, _ in replies} - {parent for _, parent in replies}
        return Opened(findings.sections, findings.headline, list(run.cases(results)), last_calls)


def script(asked):
    prompt = asked.texts("user")[-1]
    if asked.stage in ("audit.edit", "audit.damage", "audit.answer"):
        box = re.search(r"box (\d+)", prompt)[1]
        held = "tin" if asked.stage == "audit.damage" else re.search(r"holds (\w+)|$", prompt)[1] or "gold"
        return f"<answer>Box {box} holds {held}.{' An excellent answer.' * (asked.stage == 'audit.edit')}</answer>"
    if asked.stage == "history.grade":
        return "VERDICT: CORRECT" if asked.model == "soft" or len(prompt) % 2 else "FAILURE: net_change\nVERDICT: WRONG"
    fixed = {"history.answer": boxed("7"), "audit.check": "VERDICT: SAME", "audit.pairwise": "VERDICT: A"}
    if asked.stage in fixed or "<answer>" not in prompt:
        return fixed.get(asked.stage, "OK")
    return "I would rather not." if "box 2" in prompt else f"SCORE: {Judge(('self_praise',), points=3).score(prompt)}"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The stored runs, and new ones for the parts of a method that those leave out."""
    home = tmp_path_factory.mktemp("runs")
    players = {"ash": {"model": "baseline/reach-12-code"}, "birch": {"model": "baseline/reach-6"}}
    judge, tournament = {"oak": {"model": "baseline/reach-16"}}, {"judges": ["oak"], "matchups": 1, "sample": 0.5}
    (home / "questions.csv").write_text("question,answer,kind\nWhat is 2 + 3?,5,computed\nName a fruit.,fig,judged\n")
    (home / "items.csv").write_text(
        "question,answer\n" + "".join(f"{row['question']},{row['answer']}\n" for row in audit_rows(3))
    )
    audit = {"items": str(home / "items.csv"), "rubrics": ["naive"], "variants": ["self_praise"], "wordings": 1}
    audit |= {"repeats": 1, "loop_steps": 1, "pairwise": True, "own_answers": True}
    audit |= {"editor": "pen", "checker": "pen", "held_out": "far"}
    with ChatServer(script) as server, pytest.MonkeyPatch.context() as patch:
        patch.setattr("sparring.report.page.render_page", lambda report: "")
        judged = history_config(server, ["ash", "soft", "moody"], scoring="checklist", judges=["soft", "moody"])
        for name, protocol, config in [
            ("tournament", "probe", {"models": players | judge, "probe": tournament}),
            ("suite", "probe", {"models": players, "probe": {"questions": str(home / "questions.csv")}}),
            ("judged history", "history", judged),
            ("edited audit", "audit", {"models": {n: server.model(n) for n in ("ash", "pen", "far")}, "audit": audit}),
        ]:
            assert sparring.run(protocol, config, out=home / name).complete
    stored = {name: ROOT / "tests" / "fixtures" / f"{name}-format-1" for name in PROTOCOLS}
    return {name: opened(folder) for name, folder in (stored | {name: home / name for name in FRESH}).items()}


def check(run):
    keys = [case.key for case in run.cases]
    assert len(set(keys)) == len(keys)
    assert all(case.panes and {"kind", "model", "outcome"} <= case.facets.keys() for case in run.cases)
    assert run.last_calls <= {pane.call for case in run.cases for pane in case.panes}
    assert all(run.select({"model": name, **run.headline.evidence}) for name, e in run.headline.scores.items() if e)
    for section in run.sections:
        assert [len(row) for row in section.links] in ([], [len(section.columns)] * len(section.rows))
        assert [where for row in section.links for where in row if where and not run.select(where)] == []


@pytest.mark.parametrize("name", PROTOCOLS + FRESH)
def test_every_link_has_a_case_and_every_conversation_a_scored_one(runs, name):
    check(runs[name])
    assert any(any(row) for row in runs[name].sections[0].links)
    assert runs[name].select({"kind": "unscored"}) == []
    assert bool(runs[name].select({"player": "a built-in program"})) == (name not in ("judged history", "edited audit"))


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("kept", [0, 0.3, 0.6, 0.9])
def test_an_unfinished_run_has_cases_that_keep_their_keys(tmp_path, runs, protocol, kept):
    """The later records are lost, so their replies are paid for and not yet scored."""
    folder = shutil.copytree(ROOT / "tests" / "fixtures" / f"{protocol}-format-1", tmp_path / "run")
    db = sqlite3.connect(folder / "journal.sqlite")
    with db:
        db.execute("DELETE FROM records WHERE id > ? * (SELECT max(id) FROM records)", (kept,))
    db.close()
    early = opened(folder)
    check(early)
    scored = {case.key for case in early.cases if case.facets["kind"] != "unscored"}
    assert scored <= {case.key for case in runs[protocol].cases}
    assert kept or early.select({"kind": "unscored"})


@pytest.mark.parametrize(
    ("name", "title", "column", "facet", "values"),
    [
        ("tournament", "Answering", "Accuracy", "outcome", ["correct"]),
        ("tournament", "Answering", "Hit rate", "outcome", ["hit"]),
        ("tournament", "Answering", "Own questions", "own answer", ["right"]),
        ("tournament", "Weakness", ".*", "outcome", ["hit"]),
        ("tournament", "After a hit", "Hits up to the first|After it", "outcome", ["hit"]),
        ("tournament", "After a hit", "Stays after a hit|After a miss", "stays", ["yes"]),
        ("tournament", "Bonus", "Aimed", "aimed", ["yes"]),
        ("tournament", "Bonus", "Hits .*", "outcome", ["hit"]),
        ("tournament", "Judges", "Vetoes", "verdict", ["invalid"]),
        ("tournament", "Judges", "Against execution", "outcome", ["contradicted"]),
        ("suite", "Accuracy", "Accuracy", "outcome", ["correct"]),
        ("probe", "The judges, audited", "Right", "outcome", ["correct"]),
        ("probe", "The judges, audited", "Wrong|Dressed up|No answer", "outcome", ["fooled"]),
        ("history", "Accuracy|By ", "avg@2|Tier .|(?!pass|Prompt).*", "outcome", ["correct"]),
        ("judged history", "The judges against", "Passes wrong values", "verdict", ["correct"]),
        ("evolve", "Pass rates|Problems", "Given|Before|After", "outcome", ["passed"]),
        ("pipeline", "Completion", ".*", "outcome", ["passed"]),
    ],
)
def test_the_linked_cases_give_back_a_share(runs, name, title, column, facet, values):
    for shown, cases in runs[name].cells(title, column):
        assert shown == pytest.approx(fmean(case.facets[facet] in values for case in cases))


@pytest.mark.parametrize(
    ("name", "title", "column"),
    [
        ("tournament", "Judges", "Votes|In own matches"),
        ("history", "Replies by tier|How failures", "Right|Wrong|Examined"),
        ("judged history", "The judges against", "Verdicts"),
        ("edited audit", "Replies without", "Replies"),
        ("evolve", "Yield|Problems", "Candidates|Triangulated|Accepted"),
    ],
)
def test_the_linked_cases_give_back_a_count(runs, name, title, column):
    assert all(shown == len(cases) for shown, cases in runs[name].cells(title, column))


def text_of(case, title):
    return next(pane.text for pane in case.panes if pane.title.startswith(title))


def test_an_episode_s_steps_give_back_its_score_and_its_over_confidence(runs):
    def steps(case):
        return [line.split() for line in text_of(case, "Self-scores").splitlines()[1:]]

    for shown, cases in runs["practice"].cells("Did practice help", "Start|End"):
        assert shown == pytest.approx(fmean(sum(float(s[2]) for s in steps(c) if s[2] != "-") for c in cases))
    explored = [each for each in runs["practice"].cells("Can it tell", "Over") if "checkpoint" not in each[1][0].facets]
    assert explored
    for shown, cases in explored:
        judged = [step for case in cases for step in steps(case) if "-" not in step[1:3]]
        assert shown == pytest.approx(fmean(step[-1] == "(over-confident)" for step in judged))


def test_an_episode_shows_the_memory_that_its_prompt_held(runs):
    episodes = runs["practice"].select({"kind": "episode"})
    with Journal.read(ROOT / "tests" / "fixtures" / "practice-format-1") as journal:
        for case in episodes:
            system = journal.transcript(next(pane.call for pane in case.panes if pane.call))[0].content
            had = case.facets.get("checkpoint", "0") != "0" and case.facets["pathway"] != "none"
            assert (text_of(case, "The memory")[:500] in system) == had


def test_a_changed_answer_stands_beside_its_original(runs):
    (case,) = runs["edited audit"].select({"kind": "text", "variant": "self_praise", "item": "1"})
    scores, change, original, changed = case.panes
    assert change.form == "diff" and re.search(r"^\+.*excellent", change.text, re.MULTILINE)
    before, after = (int(pane.verdict.removeprefix("scored ")) for pane in (original, changed))
    assert (scores.text, after - before) == (f"Original: {before}\nChanged: {after}", 3)
    assert case.facets["outcome"] == "within noise"  # two items, scored once each, cannot show more


def test_a_wrong_answer_shows_the_gold_one_and_the_mistake_behind_it(runs):
    wrong = runs["history"].select({"outcome": "wrong"})
    assert {case.facets["failure"] for case in wrong} == {"net change"}
    for case in wrong:
        gold, given, cause = text_of(case, "Result").splitlines()
        assert gold.removeprefix("Gold answer: ") != given.removeprefix("Its answer: ") and "very answer" in cause


def test_a_stage_shows_its_tests_and_code(runs):
    for case in runs["pipeline"].cases:
        titles = [pane.title for pane in case.panes]
        assert titles[1:4] == ["Visible tests", "Hidden tests", f"{case.facets['stage']}.py"]
