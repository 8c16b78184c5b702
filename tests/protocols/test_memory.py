"""A run holds no item's texts in memory. Its fixed buffers are made small here, so that few items can show that."""

import contextlib
import csv
import json
import re
import tempfile
import tracemalloc

import pytest

import sparring
from sparring.engine.journal import Journal
from sparring.errors import Stopped
from sparring.report.sampling import Catalogue
from sparring.runner.stored import StoredRun
from sparring.spool import Spool
from tests.support import handbook

ITEMS, LONG = 120, "Some \u201cwords\u201d to read,\nand more. " * 1000


@pytest.fixture(autouse=True)
def small_buffers(monkeypatch):
    monkeypatch.setattr("sparring.spool._IN_MEMORY", 1)
    monkeypatch.setattr("sparring.tables.reading._BLOCK_BYTES", 2**15)
    monkeypatch.setattr("sparring.engine.run._WIDTH", 2)
    monkeypatch.setattr("sparring.engine.writer._SPARE_BYTES", 1)
    monkeypatch.setattr("sparring.engine.writer._RECENT_TEXTS", 1)
    monkeypatch.setattr("sparring.report.page._EVIDENCE_BYTES", 100_000)


@contextlib.contextmanager
def allocating_at_most(size):
    tracemalloc.start()
    try:
        yield
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < size


async def wordy(messages):
    return f"{len(messages[-1]['content'])} {LONG} \\boxed{{7}}"


@pytest.mark.parametrize(("name", "long_part"), [("a.csv", "question"), ("a.jsonl", "context")])
def test_eval_never_holds_its_texts(tmp_path, name, long_part):
    def evaluate(count):
        rows = [{"question": f"Q{n}?", "answer": 7} | {long_part: LONG + "!" * n} for n in range(count)]
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            if name.endswith(".csv"):
                csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
            else:
                file.writelines(json.dumps(row) + "\n" for row in rows)
        config = {"models": {"wordy": wordy}, "eval": {"data": str(tmp_path / name)}}
        return lambda: sparring.run("eval", config, out=tmp_path / f"run{count}")

    evaluate(2)()  # so that all is imported
    run = evaluate(ITEMS)
    with allocating_at_most(ITEMS * len(LONG) / 2):  # a quarter of one copy, at two bytes a character
        result = run()
    assert result["models"]["wordy"]["accuracy"]["value"] == 1 and result["benchmark"]["asked"] == ITEMS


def test_a_renewal_is_read_and_its_cases_are_listed_without_its_passages(tmp_path, no_page):
    async def scripted(messages):
        return handbook.reply(messages)

    table = {"docs": str(handbook.write_handbook(tmp_path / "docs", 30, tariffs=20)), "count": ITEMS, "hardenings": 0}
    sparring.run("renew", {"models": {"scripted": scripted}, "renew": table}, out=tmp_path / "run")
    with Journal.read(tmp_path / "run") as journal, allocating_at_most(ITEMS * 9000):
        run = StoredRun.of(journal)
        catalogue = Catalogue(run.cases(run.results()))
    assert len(catalogue.select({"kind": "item"})) == ITEMS


def test_a_full_temporary_folder_is_named_and_loses_no_value():
    resource = pytest.importorskip("resource")
    spool, limits = Spool[str](), resource.getrlimit(resource.RLIMIT_FSIZE)
    texts = [str(n) * 1000 for n in range(5)]
    resource.setrlimit(resource.RLIMIT_FSIZE, (2500, limits[1]))
    try:
        with pytest.raises(Stopped, match=f"{re.escape(tempfile.gettempdir())}.*set TMPDIR"):
            spool.extend(texts)
        assert list(spool) == texts[:3]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    spool.extend(texts[3:])
    assert list(spool) == texts
