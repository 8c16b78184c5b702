import asyncio
import contextlib
from functools import partial

import pytest

from sparring.engine.commits import Commits
from sparring.engine.journal import Journal
from sparring.engine.writer import Writer
from sparring.errors import InputError
from sparring.spool import Spool


async def test_a_write_that_fails_or_is_abandoned_takes_no_other_with_it(tmp_path):
    with contextlib.closing(Writer(tmp_path)) as journal:
        commits = Commits(journal, pytest.fail)
        writes = [commits.add(partial(journal.add_record, (s,), "", "K", s)) for s in "aabc"]
        first, twice, abandoned, last = map(asyncio.ensure_future, writes)
        await asyncio.sleep(0)
        abandoned.cancel()
        await asyncio.gather(first, last)
        with pytest.raises(InputError, match="UNIQUE"):
            await twice
        with Journal.read(tmp_path) as reader:
            assert [reader.record_body((scope,), "") for scope in "abc"] == ["a", "b", "c"]


def test_a_text_that_was_rolled_back_is_stored_again(tmp_path):
    with contextlib.closing(Writer(tmp_path)) as journal:
        with pytest.raises(KeyError), journal.transaction():
            journal.put_meta({"words": Spool(["lost"])})
            raise KeyError
        journal.set_meta({"words": Spool(["new", "lost"])})
        assert list(journal.meta("words", Spool[str])) == ["new", "lost"]
