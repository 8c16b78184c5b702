from random import Random

import pytest

from sparring.protocols.history.simulator.contract import load
from sparring.protocols.history.simulator.levels import Dials
from sparring.protocols.history.simulator.replay import Replay, in_effect_order
from sparring.protocols.history.simulator.writer import write
from sparring.protocols.history.sources import installed

WAREHOUSE = load(installed()["warehouse"].text)


@pytest.mark.parametrize(("size", "invalid"), [(6, 0), (6, 1), (9, 2), (13, 2), (25, 3), (90, 11)])
def test_a_log_has_the_size_asked_for_and_every_guard_holds_in_effective_time(size, invalid):
    for seed in range(60):
        records, books = write(WAREHOUSE, size, invalid, Random(seed), Dials(), deep=False)
        assert [record.number for record in records] == list(range(1, size + 1))
        assert len(books.withdrawn) + len(books.asides) == invalid
        assert books.counted == in_effect_order(books.counted)
        assert not Replay(WAREHOUSE, books, books.counted, books.horizon, audited=True).skipped
        for record in records:
            cited = [record.entry.get(name) for name in record.entry.type.references] if record.entry else []
            assert all(number < record.number for number in [*cited, record.target.number if record.target else 0])


def test_a_long_log_holds_every_kind_of_mess():
    records, books = write(WAREHOUSE, 1200, 143, Random(0), Dials(), deep=False)

    def chain(record):
        return (record.role, *chain(record.target)) if record.target else ()

    assert {record.role for record in records} == set(WAREHOUSE.phrases)
    assert {("undo", "retract"), ("undo", "undo", "retract"), ("undo", "correct")} <= set(map(chain, records))
    corrected = [record.target.number for record in records if record.role == "correct"]
    assert len(set(corrected)) < len(corrected)
    assert [entry.number for entry in books.counted] != sorted(entry.number for entry in books.counted)
