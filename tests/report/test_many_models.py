"""What no demo shows: twenty scripted models with prices, one of whose replies are cut off."""

from playwright.sync_api import expect

import sparring
from tests.report.test_page import address
from tests.support.server import ChatServer, streamed

MODELS = [f"model-{number}" for number in range(20)]
# The labels of a scatter that one of its whiskers runs through.
STRUCK = """(figure) => {
    const boxes = (query) => [...figure.querySelectorAll(query)].map((each) => [each.textContent, each.getBBox()]);
    const whiskers = boxes("path[fill-opacity]").map(([, box]) => box);
    const meets = (a, b) =>
        a.x < b.x + b.width && b.x < a.x + a.width && a.y + 2 < b.y + b.height && b.y < a.y + a.height - 2;
    return [whiskers.length, boxes("text").filter(([, box]) => whiskers.some((each) => meets(box, each)))];
}"""


def reply(asked):
    """Model N knows the numbers below N."""
    if asked.model == "model-0":
        return streamed("Let me see", finish="length")
    return f"\\boxed{{{min(int(asked.texts('user')[0].split()[1]), MODELS.index(asked.model) - 1)}}}"


def test_twenty_priced_models_fit_a_phone_and_no_whisker_crosses_a_label(tmp_path, visit):
    (tmp_path / "items.csv").write_text("question,answer\n" + "".join(f"Say {n} now,{n}\n" for n in range(0, 20, 4)))
    with ChatServer(reply) as server:
        prices = {name: {"input": 1 + at, "output": 1 + at} for at, name in enumerate(MODELS)}
        models = {name: server.model(name, price=price) for name, price in prices.items()}
        config = {"models": models, "eval": {"data": str(tmp_path / "items.csv")}}
        result = sparring.run("eval", config, out=tmp_path / "run")
    page = visit(address(tmp_path / "run"), width=390)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    opening = page.locator("header .summary p").all_inner_texts()
    assert len(opening) == 5 and "of model-0's 5 calls" in opening[0] and "cut off" in opening[0]
    assert " and 14 more. " in opening[-2] and opening[1].endswith(" and 17 more.")
    cost = result["cost"]["total"]
    assert 0 < cost < 1 and f"Cost of the whole run: ${cost:.4f}." in page.locator("section").first.inner_text()
    scatter = page.locator("section", has_text="Score against cost").locator("figure")
    assert "Cost in US dollars" in scatter.text_content() and scatter.evaluate(STRUCK) == [20, []]
    page.locator("section").first.locator("tr", has_text="model-0").locator("a").click()
    page.locator("#list a").first.click()
    expect(page.locator(".assistant .role strong")).to_have_text("truncated")
