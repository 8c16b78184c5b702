import pytest

from sparring.domains.folder import BUNDLED, bundled
from sparring.protocols.tools.checks import check_domain
from tests.support.command import sparring_json
from tests.support.domains import LIBRARY, lend, library, task

MORE = """

def stamp(db):
    import uuid

    db["members"]["M-1"].update(seen=True, receipt=uuid.uuid4().hex)


def burn(db):
    raise ValueError("No matches.")
    db["books"].clear()
"""


@pytest.mark.parametrize("folder", [LIBRARY, *(BUNDLED / name for name in bundled())], ids=lambda path: path.name)
async def test_our_domains_are_sound(folder):
    assert (await check_domain(folder)).problems == []


def test_it_names_each_flawed_task(tmp_path):
    tasks = [
        task("a read fails", ("get_member", {"member_id": "M-9"}), lend("B-10")),
        task("a write fails", lend("B-10"), lend("B-10")),
        task("its only write fails", ("burn", {})),
        task("no such tool", ("sell", {})),
        task("a wrong argument", ("lend", {"book": "B-10"})),
        task("only reads", ("list_books", {})),
        task("undone", *(("pay_fine", {"member_id": "M-2", "amount": amount}) for amount in (2, -2))),
        task("only a fact", say=[21]),
        task("random", ("stamp", {})),
    ]
    [found] = sparring_json("check", library(tmp_path, tasks, MORE), status=1)["checked"]
    assert found["tasks"] == {
        "broken": ["a write fails", "its only write fails", "no such tool", "a wrong argument"],
        "trivial": ["only reads", "undone"],
        "unrepeatable": ["random"],
    }


async def test_a_field_that_varies_can_be_ignored(tmp_path):
    domain = library(tmp_path, [task("random", ("stamp", {}))], MORE, 'ignore = ["receipt"]')
    assert (await check_domain(domain)).problems == []


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("tools.py", "import no_such_library", "line 1: ModuleNotFoundError"),
        ("tools.py", "def lend(book): ...", "the first parameter of lend must be `db`"),
        ("tools.py", "def lend(db:", "SyntaxError"),
        ("db.json", "[]", "expected one JSON object"),
        ("tasks.jsonl", '{"id": 1, "user": "Hi", "actions": []}\n' * 2, "is used twice"),
        ("tasks.jsonl", '{"id": 1, "user": "Hi", "actions": [{"name": "lend", "args": {}}]}', "args"),
        ("domain.toml", 'ignored = ["a"]', "ignore"),
    ],
)
async def test_a_bad_file_is_named_with_its_cause(tmp_path, name, text, message):
    (library(tmp_path) / name).write_text(text)
    [problem] = (await check_domain(tmp_path / "library")).problems
    assert name in str(problem) and message in str(problem)
