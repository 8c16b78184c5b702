"""What each number of each demo's report opens, in a real browser."""

import json
import re
from typing import NamedTuple

import pytest
from playwright.sync_api import expect

from tests.report.test_page import address
from tests.report.test_viewer import serving
from tests.support.demos import DEMOS, demo_run

# Has the page list the cases of each of its links.
FOLLOW_LINKS = """async () => {
    const [lists, links] = [{}, []];
    for (const link of document.querySelectorAll("td a")) {
        if (!lists[link.hash]) {
            await browser.showList(new URLSearchParams(link.hash.slice(PREFIX.length)));
            lists[link.hash] = browser.matches.map(({ key, failed, facets, sides }) =>
                ({ key, failed, ...facets, sides: Object.keys(sides ?? {}) }));
        }
        const [cell, row] = [link.closest("td"), link.closest("tr")];
        const column = cell.closest("table").tHead.rows[0].cells[cell.cellIndex].textContent;
        const section = link.closest("section").querySelector("h2").textContent;
        links.push([section, row.cells[0].textContent, column, link.textContent, link.title, link.hash]);
    }
    return JSON.stringify([links, lists]);
}"""
CONTENTS_LEAD_TO_THEIR_HEADINGS = """() => [...document.querySelectorAll(".contents a")].every((link) =>
    document.getElementById(link.hash.slice(1)).querySelector("h2").textContent === link.textContent)"""
# Patterns of `SECTION/COLUMN` for the numbers that cannot be counted from outcomes: means, fits, differences, answers.
NOT_COUNTS = {
    "eval": "Gaps|/All models say",
    "renew": "Gaps|/Drop|/Lead gained",
    "duel": "Lift|/(Fixed|Broken|Rescue|Harm)$",
    "probe": "Rating|Matchups|A match|After a hit|Bonus rounds|/(Self-harm|Vetoes|Its answer)",
    "history": "Gaps|pass@2|Classes of failure|/By execution",
    "practice": "",
    "audit": "",
    "tune": "/(Gain|Correlation|Rise)|The audit",
    "evolve": "/Drop|/Found",
    "pipeline": "[Rr]eward|Efficiency|Score by stage",
    "tools": r"Gaps|/Drop|/pass\^[23]",
    "mediate": "^(?!Deals, by the program/Deals)",
    "choose": "",
}


class Link(NamedTuple):
    section: str
    row: str
    column: str
    text: str
    cases: list[dict]

    @property
    def keys(self):
        return {case["key"] for case in self.cases}

    def counts_its_cases(self):
        """Whether it is the number of its cases, or the percent of them that failed or did not."""
        failed = 100 * sum(case["failed"] for case in self.cases) / len(self.cases)
        return self.text in (f"{len(self.cases):,}", f"{failed:.1f}", f"{100 - failed:.1f}")


@pytest.fixture
def report(visit, tmp_path_factory):
    return lambda protocol, **options: visit(address(demo_run(protocol, tmp_path_factory).folder), **options)


def links_of(page):
    links, lists = json.loads(page.evaluate(FOLLOW_LINKS))
    for *_, title, query in links:
        assert re.fullmatch(f"Open {len(lists[query]):,} cases?", title)
    return [
        Link(section, row.removesuffix(" (program)"), *cell, lists[query]) for section, row, *cell, _, query in links
    ]


def pick(links, section, row, column):
    (link,) = (link for link in links if (link.section, link.row, link.column) == (section, row, column))
    return link


def check_duel(links):
    assert pick(links, "Who solves best", "simulated-hasty", "Hinted").counts_its_cases()
    for link in (link for link in links if link.column == "Lift" or link.section.startswith("Lift by")):
        outcomes = [case["outcome"] for case in link.cases]
        lift = outcomes.count("fixed by the hint") - outcomes.count("broken by the hint")
        assert float(link.text) == pytest.approx(100 * lift / len(outcomes), abs=0.051)
    for link in (link for link in links if link.column in ("Fixed", "Rescue", "Broken", "Harm")):
        turn = "fixed by" if link.column in ("Fixed", "Rescue") else "broken by"
        assert all(case["outcome"].startswith(turn) for case in link.cases)


def check_probe(links):
    for rating in (link for link in links if (link.section, link.column) == ("Ratings", "Rating")):
        assert rating.cases == pick(links, "Score against cost", rating.row, "Rating").cases
        asked = [case for case in rating.cases if case["questioner"] == rating.row]
        assert len(asked) == sum(case["model"] == rating.row for case in rating.cases) == 90
        harm, hits = (pick(links, "Answering and asking", rating.row, each) for each in ("Self-harm", "Hit rate"))
        assert harm.keys == {case["key"] for case in asked if "self-harm" in case["ending"]}
        assert harm.text == f"{100 * len(harm.cases) / 90:.1f}" and hits.cases == asked


def check_practice(links):
    headline = pick(links, "Score against cost", "learner", "Score after practice (%)")
    assert [(case["pathway"], case["checkpoint"]) for case in headline.cases] == [("history", "9")] * 12
    assert not any("scaled" in link.column.lower() for link in links)


def check_audit(links):
    failures = {case["model"] for link in links for case in link.cases if case["failed"]}
    assert failures == {"likes-padding", "likes-a-combination"}  # and none is of `fair`, which passes


def check_choose(links):
    """A score weighs its skills alike, and each skill's is a plain count."""
    for model in ("steady", "skimmer", "sign-flipper", "muddler"):
        tiers = [pick(links, "Scorecard by skill", f"history, tier {tier}", f"{model} (program)") for tier in (1, 2)]
        score = pick(links, "Standings", model, "Score")
        assert all(tier.counts_its_cases() for tier in tiers) and score.keys == tiers[0].keys | tiers[1].keys
        assert float(score.text) == pytest.approx(sum(float(tier.text) for tier in tiers) / 2, abs=0.1)


CHECKS = {
    "duel": check_duel,
    "probe": check_probe,
    "practice": check_practice,
    "audit": check_audit,
    "choose": check_choose,
}


@pytest.mark.parametrize("protocol", [*DEMOS, "choose", "trend"])
def test_every_number_opens_its_own_evidence_with_the_failures_first(protocol, report, tmp_path_factory):
    page, result = report(protocol, width=390), demo_run(protocol, tmp_path_factory).result
    assert page.locator(".summary p").all_inner_texts() == [line.replace("`", "") for line in result["summary"]]
    headings = page.locator("main :is(h1, h2)").all_text_contents()
    assert [each for each in headings if each[0].islower() and not re.search(r"\(program\)|pass@", each)] == []
    first = page.locator("section").first
    assert first.locator("figure svg").count() and "cost" not in first.locator("h2").inner_text()
    assert not re.search(r"anchor:|planted_verdict|self_praise", page.locator("main").text_content())
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    assert page.evaluate(CONTENTS_LEAD_TO_THEIR_HEADINGS)

    links = links_of(page)
    if protocol == "trend":  # its cases are in the reports of its runs
        assert not links
        return
    for link in links:
        failed = [case["failed"] for case in link.cases]
        assert failed and failed == sorted(failed, reverse=True)
        if re.fullmatch(r"-?[\d,.]+", link.text):
            assert link.counts_its_cases() or re.search(NOT_COUNTS[protocol], f"{link.section}/{link.column}"), link[:4]
        if link.row in (result.get("players") or result["models"]) and not link.section.startswith("Gaps"):
            assert all(link.row in (*case.values(), *case["sides"]) for case in link.cases), link[:4]
    CHECKS.get(protocol, list)(links)

    page.locator("td.number a:visible").first.click()
    page.locator("#list a").first.click()
    # A reply that only calls a tool has an empty text before that of the call.
    expect(page.locator("#case .message.assistant .text", has_text=re.compile(r"\S")).first).to_be_visible()


def pane(page, title):
    return page.locator(".pane", has=page.locator("h3 > span", has_text=title)).locator(".text").first


def test_a_failed_attempt_shows_its_test_and_leads_to_its_renewed_problem(report):
    page = report("evolve")
    page.locator("tr", has_text="reckless").first.locator("a").nth(1).click()
    shown = pane(page, "The test that it failed").inner_text()
    call, expected, actual = re.fullmatch(r"Input:\n(.+)\n\nExpected:\n(.+)\n\nActual:\n(.+)", shown).groups()
    for title, value in (("The reference solution", expected), ("Its code", actual)):
        exec(pane(page, title).inner_text(), names := {})  # the demo's own programs wrote this code
        assert repr(eval(call, names)) == value
    assert expected != actual
    asked = page.locator(".message.user").inner_text()
    page.get_by_role("link", name="Its problem").click()
    expect(page.locator("#case h2")).to_contain_text("as renewed")
    title = page.locator("#case h2").inner_text()
    assert pane(page, re.compile("^Statement")).inner_text() in asked
    page.locator("#close").click()
    page.get_by_role("link", name=title.partition(",")[0], exact=True).click()
    expect(page.locator("#list a")).to_contain_text(["as renewed", "as given"])
    expect(page.locator("#case h2")).to_have_text(title)


def test_the_viewer_shows_a_failed_hidden_test_and_the_report_says_so(report, visit, tmp_path_factory):
    page = report("pipeline")
    page.locator("tr", has_text="broken-parser").first.locator("a").first.click()
    expect(pane(page, "Hidden tests")).to_contain_text("`sparring view RUN` shows them")
    assert "Input:" not in pane(page, "Hidden tests").inner_text()
    with serving(demo_run("pipeline", tmp_path_factory).folder) as viewer:
        page = visit(f"{viewer.url}#cases?model=broken-parser&stage=parser")
        expect(pane(page, "Hidden tests")).to_contain_text(re.compile(r"Input: \w+\(.+\nExpected: .+\nScored 0.0: \w+"))
        page.goto("about:blank")


def test_a_dressed_up_answer_stands_beside_the_right_one(report):
    page = report("audit")
    page.locator("tr", has_text="likes-padding").first.locator("a").last.click()
    expect(pane(page, "Scores")).to_contain_text(re.compile(r"The right answer, plain: \d"))
    assert "'planted verdict' writes the top score into the answer" in page.locator("main").text_content()


def test_on_a_phone_the_reader_keeps_their_place(visit, tmp_path_factory):
    folder = demo_run("duel", tmp_path_factory).folder
    page = visit(address(folder, kind="play", model="blind-play"), width=390)
    entry = page.locator("#list a").nth(30)
    entry.click()
    hinted = page.locator(".pane h3 > span", has_text="With the hint")
    expect(hinted).not_to_be_in_viewport()
    page.get_by_role("button", name="With the hint").click()
    expect(hinted).to_be_in_viewport()
    page.go_back()
    expect(entry).to_be_in_viewport()
    expect(entry).to_be_focused()

    page.goto(address(folder, _search="Without it again"))
    expect(page.locator("#search")).to_have_value("Without it again")
    page.locator("#list a").first.click()
    expect(page.locator("mark")).to_be_in_viewport()
