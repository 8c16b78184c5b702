"""Tools and images in the page, the viewer and the training exports. The models are scripted."""

import base64
import io
import random

import PIL.Image
import pytest
from playwright.sync_api import expect

import sparring
from sparring.export.formats import export_run
from tests.report.test_viewer import serving
from tests.support.exports import read_rows
from tests.support.tool_use import add, adder, calling, picture

MARKUP = "<img src=x onerror=alert(1)>"
NOISE = io.BytesIO()
PIL.Image.frombytes("RGB", (1200, 100), random.Random(0).randbytes(360_000)).save(NOISE, "PNG")


def clumsy(messages):
    """Its first call is not JSON. After that it does as `adder` does."""
    return calling(("add", MARKUP)) if len(messages) == 2 else adder(messages[:2] if len(messages) == 4 else messages)


def wrong(messages):
    return adder(messages) if messages[-1]["role"] == "tool" else calling(("add", {"a": 4040}))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    @sparring.protocol
    async def sums(run):
        for model in run.models:
            chat = run.chat(model, system="Use tools.", tools=[add])
            reply = await chat.work("2 + 3?", images=[picture(), NOISE.getvalue()])
            await chat.score("right", reply.text == "It is 5", item="sum")

    models = {"clumsy": clumsy, "wrong": wrong}
    return sparring.run(sums, {"models": models}, out=tmp_path_factory.mktemp("sums") / "run").folder


@pytest.fixture(params=["page", "viewer"])
def address(request, folder):
    if request.param == "page":
        yield (folder / "report.html").as_uri()
    else:
        with serving(folder) as viewer:
            yield viewer.url


def test_a_case_shows_images_tools_calls_and_results(address, visit):
    case = visit(f"{address}#cases?model=clumsy").locator("#case")
    expect(case.locator(".call .text")).to_have_text([f"add({MARKUP})", 'add({"a": 2, "b": 3})'])
    expect(case.locator(".message.tool .role")).to_have_text(["Result of add"] * 2)
    expect(case.locator(".role strong")).to_contain_text("not valid JSON")
    expect(case.locator("details", has_text="Add two numbers.").locator("summary")).to_have_text("Tools")
    small, large = case.locator("img").evaluate_all(
        "all => Promise.all(all.map(i => i.decode().then(() => i.naturalWidth)))"
    )
    is_page = address.startswith("file:")
    assert small == 8 and (large < 1200 if is_page else large == 1200)
    expect(case.get_by_text("A smaller copy")).to_have_count(int(is_page))


def test_search_finds_calls_and_definitions_and_a_filter_can_leave_cases_out(address, visit):
    page = visit(address)
    for query, models in {
        "_search=onerror": ["clumsy"],
        "_search=two+numbers": ["wrong", "clumsy"],
        "_search=iVBOR": [],  # how every PNG starts in base64
        "not+outcome%3Dpassed=": ["wrong"],
    }.items():
        page.goto(f"{address}#cases?{query}")
        expect(page.locator("#list a")).to_contain_text(models)
        expect(page.locator("#list a")).to_have_count(len(models))
    page.get_by_text("not outcome=passed").click()
    expect(page.locator("#list a")).to_have_count(2)


def exported(folder, tmp_path, format):
    export_run(folder, format, tmp_path / f"{format}.jsonl")
    return read_rows(tmp_path / f"{format}.jsonl")


def test_sft_rows_have_the_shapes_that_trl_reads(folder, tmp_path):
    (row,) = exported(folder, tmp_path, "sft")
    _, user, call, result, _ = row["messages"]  # the call that could not be run is left out
    assert user["content"] == [{"type": "image"}, {"type": "image"}, {"type": "text", "text": "2 + 3?"}]
    assert call["tool_calls"][0]["function"] == {"name": "add", "arguments": {"a": 2, "b": 3}}
    assert (result["role"], result["name"], result["content"][0]["text"]) == ("tool", "add", "5")
    assert row["edited"] and row["tools"][0]["function"]["name"] == "add"
    assert row["images"][0] == f"data:image/png;base64,{base64.b64encode(picture()).decode()}"


def test_a_preference_pair_parts_at_the_tool_call_and_rl_keeps_every_call(folder, tmp_path):
    (pair,) = exported(folder, tmp_path, "preference")
    arguments = [pair[side][0]["tool_calls"][0]["function"]["arguments"] for side in ("chosen", "rejected")]
    assert (len(pair["prompt"]), len(pair["images"]), arguments) == (2, 2, [{"a": 2, "b": 3}, {"a": 4040}])
    rows = exported(folder, tmp_path, "rl")
    assert [row["reward"] for row in rows] == [1, 1, 1, 0, 0] and all(row["tools"] for row in rows)
    assert rows[0]["completion"][0]["tool_calls"][0]["function"]["arguments"] == {"invalid_json": MARKUP}


def test_datasets_loads_the_rows_and_transformers_their_images(folder, tmp_path):
    datasets, images = pytest.importorskip("datasets"), pytest.importorskip("transformers.image_utils")
    exported(folder, tmp_path, "sft")
    (row,) = datasets.Dataset.from_json(str(tmp_path / "sft.jsonl"), cache_dir=str(tmp_path))
    assert [images.load_image(url).size for url in row["images"]] == [(8, 6), (1200, 100)]
    assert row["messages"][2]["tool_calls"][0]["function"]["arguments"] == {"a": 2, "b": 3}
