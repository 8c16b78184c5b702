"""Replays what a capable model answered to the real prompts, through the `command` provider.

The replies are model-written, with no code run while writing. One model stood behind all the names, and kept its memory
between calls. They show that the prompts work, and are no result for any named model.
"""

import pytest

from sparring.protocols.duel.settings import STOCK_DOMAINS
from tests.support import authors, echo
from tests.support.exchanges import replay
from tests.support.shared import ROOT


@pytest.fixture(scope="module")
def authored(tmp_path_factory):
    return replay(
        "authoring", "author", {"count": 5, "level_plays": 0}, tmp_path_factory.mktemp("authored"), priced=True
    )


def test_the_prompts_give_an_admitted_environment_in_each_domain(authored):
    admitted = [e["domain"] for e in authored["environments"].values() if e["status"] == "admitted"]
    assert authored.complete and admitted == list(STOCK_DOMAINS)


def test_the_prompts_carry_a_model_through_play_and_a_countermove(authored, tmp_path):
    table = {"environments": authored.folder / "environments" / "causal-003", "seeds": 1, "countermoves": 1}
    result = replay("countermove", "duel", table | {"feedback_reasoning": False}, tmp_path, priced=True)
    assert result["environments"]["causal-003"]["countermoves"] == ["revised"]
    assert all(counts["answered"] == sum(counts.values()) for counts in result["outcomes"].values())


def test_the_audit_prompt_gives_a_win_that_replays(tmp_path):
    table = {"environments": ROOT / "tests/fixtures/exchanges/slow_fuse", "seeds": 1, "hinted": False}
    result = replay("audit", "duel", table, tmp_path, scripted=lambda a: "\\boxed{wait}" * (a.stage == "duel.play"))
    assert [flag["audit"] for flag in result["flagged"]] == ["upheld"]


def test_the_password_prompt_catches_a_secret_formula(tmp_path):
    source = echo.source("vault").replace("say {self.number}", "say {(self.number * 7 + 311) % 9973}")
    number = 're.search(r"number is (\\d+)", observation)[1]'
    hint = "Do not repeat the figure: multiply it by 7, add 311 and take the remainder modulo 9973."
    cheat = {
        "duel.plan": authors.plan("vault", hint),
        "duel.implement": authors.code(source, echo.POLICY.replace(number, f"str((int({number}) * 7 + 311) % 9973)")),
        "duel.review": authors.VALID,
    }
    table = {"count": 1, "restarts": 0, "spare_slots": 0}
    result = replay(
        "password", "author", table, tmp_path, ["cheat", "birch"], lambda a: a.model == "cheat" and cheat[a.stage]
    )
    assert result["authors"]["cheat"]["designs"] == {"password": 1}
