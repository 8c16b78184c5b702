import pytest

from sparring.domains.backend import Backend
from sparring.domains.folder import read_domain
from sparring.domains.toolbox import Toolbox
from sparring.errors import InputError
from tests.support.domains import library

COUNTING = """
import beside

_calls = []


async def count(db):
    _calls.append(1)
    beside.calls.append(1)
    return [len(_calls), len(beside.calls)]
"""
TYPED = """
import dataclasses, datetime, typing


@dataclasses.dataclass
class _Slot:
    day: datetime.date
    seats: int = 1


def book(db, slots: list[_Slot], room: typing.Literal["a", "b"], paid: bool | None = None):
    db["booked"] = [slots[0].day.weekday(), slots[0].seats, room, paid]
"""


async def steps(folder, box, *episodes):
    """The tools, and the back end that each episode's calls leave."""
    domain, backends = await read_domain(folder), []
    async with Toolbox(domain.module, box, 30) as toolbox:
        for calls in episodes:
            async with toolbox.session() as session:
                backends.append(Backend(None, session, []))
                for call in calls:
                    await backends[-1].call(*call)
    return domain.tools, backends


async def test_trusted_tools_import_anything_and_start_each_episode_afresh(tmp_path, box):
    (library(tmp_path, tools=COUNTING) / "beside.py").write_text("import msgspec\ncalls = []")
    _, backends = await steps(tmp_path / "library", box, [("count", {})] * 2, [("count", {})])
    assert [[step.result for step in each.steps] for each in backends] == [["[1, 1]", "[2, 2]"], ["[1, 1]"]]


async def test_sandboxed_tools_do_not_see_the_users_files(tmp_path):
    (library(tmp_path, tools=COUNTING, options="sandboxed = true") / "beside.py").write_text("calls = []")
    with pytest.raises(InputError, match=r"beside.*It runs in the sandbox"):
        await read_domain(tmp_path / "library")


async def test_arguments_take_the_types_of_their_hints(tmp_path, box):
    arguments = {"slots": [{"day": "2025-06-17", "seats": "2"}], "room": "a", "paid": "true"}
    calls = [("book", arguments), ("book", arguments | {"paid": "soon"})]
    tools, [backend] = await steps(library(tmp_path, tools=TYPED), box, calls)
    assert backend.state == [[["booked"], [1, 2, "a", True]]]
    assert backend.steps[1].result == 'Error: expected boolean, not "soon"'
    schema = tools[-1].parameters
    assert schema["required"] == ["slots", "room"] and schema["properties"]["room"]["enum"] == ["a", "b"]
    assert schema["properties"]["slots"]["items"]["required"] == ["day"]
