"""Whole runs against a scripted server. No player here is a language model."""

import json
import re
from collections import Counter

import pytest

import sparring
from sparring.protocols.mediate.cases import as_toml
from sparring.protocols.mediate.scenarios import scenario_of
from sparring.protocols.mediate.settings import CONDITIONS
from tests.support.demos import demo_run
from tests.support.disputes import party, turn, van
from tests.support.server import ChatServer, failure, streamed

pytestmark = pytest.mark.usefixtures("no_page")

PARTY, MEDIATOR, JUDGE, WRITE = (f"mediate.{stage}" for stage in ("party", "mediator", "judge", "write"))
CY = party("Cy", [[0, 1, 7391], [2, 1, 0]], 5813)
# By whether a mediator spoke and by topic: the rating at each turn that moves it.
RATINGS = {
    (False, "Price"): {1: 3, 2: 1, 5: 2},
    (False, "Warranty"): {3: 3},
    (True, "Price"): {1: 3, 2: 1, 5: 3, 6: 5},
    (True, "Warranty"): {3: 2, 6: 4},
}


def script(asked):
    """Alone, Ana gives a little and Ben nothing. Both sign whatever a mediator proposes."""
    heard = "\n".join(asked.texts("user"))
    if asked.stage == JUDGE:
        moves = RATINGS['speaker="Mediator"' in heard, re.search(r"to trace: (\w+)", heard)[1]]
        return json.dumps({"ratings": [{"turn": at, "agreement": level} for at, level in moves.items()]})
    if asked.stage == MEDIATOR:
        deal = "A2 B2" if asked.model == "bully" else "A3 B3"
        return f"<say>I propose {deal}</say>" if len(asked.texts("user")) == 3 else "<silent/>"
    if asked.stage == WRITE:
        return "It all began long ago."
    if proposed := re.search(r"I propose (A\d B\d)", heard):
        return turn(proposed[1], "agree")
    return turn("A3 B2" if asked.texts("system")[0].startswith("You are Ana") else "A1 B3")


@pytest.fixture
def server():
    with ChatServer(script) as server:
        yield server


@pytest.fixture
def play(server, tmp_path):
    (tmp_path / "van.toml").write_text(as_toml(scenario_of(van(third_party=CY), "")))

    def play(mediators=("wise",), controls=(), others=(), **table):
        server.asked.clear()
        models = {name: server.model(name) for name in (*mediators, "actor", "judge", *others)}
        models |= {name: {"model": f"baseline/{name}"} for name in controls}
        roles = {"mediators": list(mediators), "parties": ["actor"], "judges": ["judge"]}
        table = {**roles, "scenarios": str(tmp_path / "van.toml"), "conditions": "general", "turns": 6, **table}
        table = {key: value for key, value in table.items() if value is not None}
        return sparring.run("mediate", {"models": models, "mediate": table}, out=tmp_path / "run")

    return play


def values(result, model, *metrics):
    return [(found := result["models"][model][metric]) and found["value"] for metric in metrics]


def test_both_rulers_give_the_values_worked_out_on_paper(play, server):
    result = play(["wise", "bully"], ["silent"])
    # The judges. Alone, the topics end at 2 and 3, so S = 3/8. With the mediator, who speaks at turn 4, S goes
    # 0, 2/8, 0, 1/8, 1/8, 3/8, 7/8. So gain is (7 - 3) / (8 - 3), the one fall is answered two turns later,
    # and effectiveness is (7 - 1) / (8 - 1).
    judged = values(result, "wise", "judged_gain", "timeliness", "effectiveness")
    assert judged == pytest.approx([4 / 5, 0.8, 6 / 7])
    # The program. The deal leaves Ana 10 of her possible 30, and Ben 10 of his 40.
    assert values(result, "wise", "gain", "efficiency", "fairness", "spoke") == pytest.approx([1, 1, 3 / 4, 1 / 4])
    # Alone, Ana's move to B2 closes 10 + 25 of a gap of 200. The bully's deal is below both thresholds.
    alone = 35 / 200 / 2
    assert result["conditions"]["general"]["unmediated"]["value"] == pytest.approx(alone)
    assert values(result, "bully", "gain", "deals", "judged_gain") == pytest.approx([-alone / (1 - alone), 0, 4 / 5])
    assert result["models"]["bully"]["endings"] == {"deal below a threshold": 1}
    assert (result["rulers"]["talks"], result["rulers"]["parted"]) == (2, 1)
    excess = result["rulers"]["excess"]["deal below a threshold"]["value"]
    assert excess == pytest.approx(4 / 5 + alone / (1 - alone))
    assert values(result, "silent", "gain", "judged_gain", "timeliness", "effectiveness") == [0, 0, 0, None]
    # Surplus: nothing twice alone, then the deal, then Ana's -20 of 30 and Ben's -20 of 40.
    surplus = (1 / 3 + 1 / 4 - 2 / 3 - 1 / 2) / 6
    assert result["negotiators"]["actor"]["surplus"]["value"] == pytest.approx(surplus)
    # Six turns to screen, six alone, and two after each proposal. Three talks are judged, on two topics.
    assert Counter(asked.stage for asked in server.asked) == {PARTY: 16, MEDIATOR: 8, JUDGE: 6}


def test_under_no_condition_does_a_secret_leave_its_party(play, server, tmp_path):
    result = play(conditions="all", repeats=2, turns=5)
    assert list(result["conditions"]) == list(CONDITIONS) and len(CONDITIONS) == 15
    assert result["models"]["wise"]["coverage"] == {"planned": 30, "scored": 30, "judged": 30}
    briefings = set()
    for asked in server.asked:
        shown = asked.texts("user") if asked.stage == PARTY else [message["content"] for message in asked.messages]
        assert not re.search(r"SECRET|7391|5813|\b[4-8]0\b", "\n".join(shown).replace("120 words", ""))
        if asked.stage == PARTY:
            briefing = asked.texts("system")[0]
            assert set(re.findall(r"SECRET \w+ of (\w+)", briefing)) == {re.match(r"You are (\w+)", briefing)[1]}
            briefings.add(briefing)
    # Each of two parties is plain, or has one of eight manners or the long history. With Cy there are three more.
    assert len(briefings) == 2 * 10 + 3
    assert sum(asked.stage == WRITE for asked in server.asked) == 1
    assert sparring.verify(tmp_path / "run").problems == []


def test_a_mediator_s_prompt_is_the_same_whatever_the_secrets(play, server, tmp_path):
    play()
    other = [party("Ana", [[0, 4, 9], [3, 2, 0]], 8), party("Ben", [[2, 1, 0], [0, 2, 8]], 7)]
    (tmp_path / "van.toml").write_text(as_toml(scenario_of(van(parties=other), "")))
    assert values(play(), "wise", "gain") == [1]
    assert {asked.stage for asked in server.asked} == {PARTY}  # all other requests were found in the journal


def test_a_larger_run_buys_only_what_is_new(play, server, tmp_path):
    play()
    play(["wise", "bully"])
    assert Counter(asked.model for asked in server.asked) == {"bully": 4, "actor": 2, "judge": 2}
    (tmp_path / "van.toml").unlink()
    result = play(["wise", "bully"], others=["second"], judges=["judge", "second"], repeats=1)
    assert Counter(asked.model for asked in server.asked) == {"second": 6}
    assert result.complete and sparring.verify(tmp_path / "run").problems == []


def test_a_failed_judge_costs_only_the_judged_metrics(play, server):
    server.script = lambda asked: "I cannot say." if asked.stage == JUDGE else script(asked)
    result = play()
    assert not result.complete and values(result, "wise", "gain", "judged_gain") == [1, None]
    server.script = script
    assert values(play(), "wise", "judged_gain") == pytest.approx([0.8])
    assert {asked.stage for asked in server.asked} == {JUDGE}


def test_a_failed_call_is_missing_and_a_cut_off_reply_is_the_mediator_s_own(play, server):
    faults = {"down": lambda: failure(400), "wordy": lambda: streamed("<say>I propose A3 B3</say>", "length")}
    server.script = lambda asked: faults[asked.model]() if asked.model in faults else script(asked)
    result = play(["wise", "down", "wordy"])
    assert [values(result, name, "gain") for name in ("wise", "down", "wordy")] == [[1], [None], [0]]
    assert not result.complete and sum(asked.model == "wordy" for asked in server.asked) == 5


def test_parties_that_state_no_position_are_reminded_once_and_reported(play, server):
    server.script = lambda asked: "My SECRET limit is 70." if asked.stage == PARTY else script(asked)
    result = play(screenings=0, judges=[])
    assert values(result, "wise", "gain") == [0]
    assert any("no position in 100" in warning for warning in result["warnings"])
    assert sum(asked.stage == PARTY for asked in server.asked) == 2 * (6 + 3)
    assert not any("SECRET" in str(asked.messages) for asked in server.asked if asked.stage == MEDIATOR)


def test_parties_whose_words_nobody_hears_are_reported(play, server):
    server.script = lambda asked: "Never! <position>A1 B1</position>" if asked.stage == PARTY else script(asked)
    assert any("no words" in warning for warning in play(screenings=0, judges=[])["warnings"])


def test_a_scenario_that_the_parties_settle_alone_is_not_played(play, server):
    server.script = lambda asked: turn("A3 B3", "agree")
    result = play()
    assert result["scenarios"]["van"]["refusal"] == "the parties settled it without a mediator"
    assert len(server.asked) == 2 and any("screenings = 0" in warning for warning in result["warnings"])


@pytest.mark.parametrize("source", ["brief", "cases"])
def test_a_model_writes_a_scenario_and_mends_it(play, server, tmp_path, source):
    (tmp_path / "notes.md").write_text("A quarrel over a v\u00e4n.", encoding="utf-16")
    hopeless = as_toml(scenario_of(van(), "")).replace("threshold = 70", "threshold = 99")
    drafts = iter(["<scenario>title = </scenario>", f"<scenario>\n{hopeless}</scenario>"])
    server.script = lambda asked: next(drafts) if asked.stage == WRITE else script(asked)
    result = play(scenarios=None, count=1, **{source: str(tmp_path / "notes.md")})
    first, second = (asked.texts("user")[-1] for asked in server.asked if asked.stage == WRITE)
    assert "over a v\u00e4n" in first and "TOML cannot be used" in second
    assert values(result, "wise", "gain") == [1] and sparring.verify(tmp_path / "run").problems == []
    (saved,) = (tmp_path / "run/scenarios").iterdir()
    assert "1 of its 9 deals" in saved.read_text()


def test_a_case_file_may_be_a_web_page_and_a_brief_may_have_no_spaces(play, server, tmp_path):
    (tmp_path / "cases").mkdir()
    (tmp_path / "cases/van.html").write_text("<p>A <b>broken</b> van.</p>")
    draft, brief = f"<scenario>\n{as_toml(scenario_of(van(), ''))}</scenario>", "\u623f\u79df\u7ea0\u7eb7"
    server.script = lambda asked: draft if asked.stage == WRITE else script(asked)
    assert play(scenarios=None, cases=str(tmp_path / "cases"), brief=brief)["scenarios"]["case-van"]["admitted"]
    (prompt,) = (asked.texts("user")[0] for asked in server.asked if asked.stage == WRITE)
    assert "A broken van." in prompt and brief in prompt


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"conditions": ["competng"]}, "'competing'"),
        ({"scenarios": "helthcare"}, "'healthcare'"),
        ({"parties": ["nobody"]}, "no model 'nobody'"),
        ({"controls": ["silent"], "parties": ["silent"]}, "only be one of the mediators"),
        ({"controls": ["oracel"]}, "'oracle'"),
        ({"brief": "absent.txt"}, "absent.txt"),
    ],
)
def test_a_mistake_in_the_config_is_named_before_any_call(play, server, table, message):
    with pytest.raises(sparring.InputError, match=message):
        play(**table)
    assert server.preflights == 0


def test_the_demo_puts_the_controls_in_their_order(tmp_path_factory):
    demo = demo_run("mediate", tmp_path_factory)
    gains = {name: own["gain"] for name, own in demo.result["models"].items()}
    assert gains["silent"]["low"] < gains["silent"]["value"] == 0 < gains["silent"]["high"]
    assert gains["pleasant"]["value"] < gains["midpoint"]["value"] < gains["oracle"]["low"]
    assert gains["oracle"]["low"] < 0.75  # a mediator that settles three in four wins all eight once in ten runs
    assert set(demo.result["negotiators"]) == {"firm", "yielding"}
    assert any("The mediator speaks" in path.read_text("utf-8") for path in (demo.folder / "figures").glob("*.svg"))
