"""report.html in a real browser."""

from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.report.hostile import MARKUP, MIDDLE, NAME, THOUGHT
from tests.support import echo


def address(folder, **state):
    return (folder / "report.html").as_uri() + (f"#cases?{urlencode(state)}" if state else "")


def solve_rate(page):
    return page.locator("tr", has_text="onerror").locator("td.number a").first


def test_numbers_and_figures_read_without_the_script(hostile, visit):
    page = visit(address(hostile.folder), java_script_enabled=False)
    assert page.locator("td").first.inner_text() == NAME and solve_rate(page).inner_text() == "100.0"
    assert "sim (program)" in page.locator("figure").first.text_content()


def test_hostile_text_stays_text(hostile, visit):
    source = (hostile.folder / "report.html").read_text(encoding="utf-8")
    assert [part for part in ("<img", "<!--", "<script>alert", "<b>", "\u202e", "\x1b") if part in source] == []
    page = visit(address(hostile.folder, model=NAME, hint="broken"))
    expect(page.locator("#count")).to_have_text("2 cases")
    plain, hinted = page.locator(".pane").all()
    assert plain.bounding_box()["y"] == hinted.bounding_box()["y"]
    assert [pane.locator(".assistant").count() for pane in (plain, hinted)] == [3, 1]
    reply = hinted.locator(".assistant > .text").inner_text()
    assert reply == f"{MARKUP} \\u202e\\x1b[2J\\x00\ufffd  \\boxed{{give up}}"
    assert echo.HINT in hinted.inner_text() and "You are playing" not in hinted.inner_text()
    assert page.locator(".parting .role").all_text_contents() == ["Reply 1first answer that differs"] * 2
    assert THOUGHT not in hinted.inner_text()
    hinted.get_by_text("Reasoning").click()
    assert THOUGHT in hinted.inner_text()
    assert page.locator("img, b").count() == 0 and page.locator("script").count() == 2


def test_the_policy_would_stop_a_script_that_got_in(hostile, chromium, tmp_path):
    source = (hostile.folder / "report.html").read_text(encoding="utf-8")
    (tmp_path / "report.html").write_text(source.replace("<h1>", "<script>window.ran = 1</script><h1>"), "utf-8")
    with chromium.new_page() as page:
        page.goto(address(tmp_path))
        assert page.evaluate("[typeof window.ran, typeof browser]") == ["undefined", "object"]


def test_a_huge_reply_keeps_its_ends_and_says_where_the_rest_is(hostile, visit):
    page = visit(address(hostile.folder, model=NAME, environment="birch0"))
    reply = page.locator(".assistant > .text").first
    assert len(reply.inner_text()) < 3000
    reply.get_by_role("button").click()
    shown = reply.inner_text()
    assert shown.startswith(MARKUP) and shown.endswith("}") and MIDDLE not in shown
    assert "characters cut from this page. All of it is in: sparring view run" in shown


def test_the_keyboard_the_back_button_and_search(hostile, visit):
    page = visit(address(hostile.folder))
    solve_rate(page).press("Enter")
    expect(page.locator("#origin")).to_contain_text("100.0")
    title = page.locator("#case h2").inner_text()
    page.locator("#list a").nth(1).press("Enter")
    expect(page.locator("#case h2")).not_to_have_text(title)
    page.go_back()
    expect(page.locator("#case h2")).to_have_text(title)
    page.locator("#search").fill("BOXED{give UP}")
    page.keyboard.press("Enter")
    expect(page.locator("#count")).to_have_text("2 cases")
    expect(page.locator("mark")).to_have_text(["boxed{give up}"])
    page.locator("#close").press("Escape")
    page.wait_for_url(address(hostile.folder))
    expect(solve_rate(page)).to_be_focused()
    page.go_back()
    expect(page.locator("#count")).to_be_visible()


def test_search_finds_what_a_case_shows_and_no_tag(hostile, visit):
    page = visit(address(hostile.folder, _search="LOST after 1 turn"))
    expect(page.locator("#count")).to_have_text("2 cases")
    expect(page.locator("h3 small mark")).to_have_text(["lost after 1 turn"])
    page.goto(address(hostile.folder, _search="a built-in program"))
    expect(page.locator("#count")).to_have_text("0 cases")


def test_the_focus_follows_the_reader(hostile, visit):
    page = visit(address(hostile.folder, kind="play"))
    page.locator("#list a").nth(1).press("Enter")
    expect(page.locator("#case")).to_be_focused()
    page.locator("#next").focus()
    for place in (3, 4):
        page.keyboard.press("Enter")
        expect(page.locator("#place")).to_contain_text(f"{place} of")
    page.get_by_role("link", name="List").press("Enter")
    expect(page.locator("#list a").nth(3)).to_be_focused()


def test_a_folded_section_opens_from_the_contents_and_for_print(hostile, visit):
    page = visit(address(hostile.folder))
    costs = page.locator("section", has_text="Cost by stage").locator("table")
    expect(costs).to_be_hidden()
    page.get_by_role("link", name="Cost by stage").click()
    expect(costs).to_be_visible()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("section > details:not([open])").count() == 0
