"""Imports from a stand-in that has the layout of a tau2-bench checkout. benchmarks/tau2.py tries the real one."""

import pytest

from sparring.adapters.tau2 import import_domain
from sparring.errors import InputError
from sparring.protocols.tools.checks import check_domain
from tests.support.command import sparring_json

ENVIRONMENT = """
from types import SimpleNamespace as Thing


class Db(dict):
    model_validate = classmethod(lambda cls, data: cls(data))

    def model_dump(self, mode):
        return dict(self)


class Task(Db):
    user_scenario = "Switch the lamp."


class Toolkit:
    def __init__(self, db):
        self.db = db

    def tool_type(self, name):
        return Thing(value="write" if name == "switch" else "read")

    def use_tool(self, name, **arguments):
        if name == "switch":
            self.db["lamp"] = {"on": True, "off": False}[arguments["to"]]
        return self.db[arguments.get("at", "lamp")]


def get_environment():
    schema = {"description": "The lamp.", "parameters": {"type": "object", "properties": {}}}
    tools = [Thing(name=name, openai_schema={"function": {"name": name, **schema}}) for name in ("look", "switch")]
    return Thing(policy="Be kind.", tools=Toolkit(Db(lamp=False)), get_tools=lambda: tools, user_tools=None)


def get_tasks():
    def task(to, basis="DB"):  # its read always fails, which does not break it
        actions = [{"name": "look", "arguments": {"at": "wall"}}, {"name": "switch", "arguments": {"to": to}}]
        return Task(id=to, evaluation_criteria={"actions": actions, "reward_basis": [basis]})

    return [task("on"), task("off"), task("dim"), task("judged", "NL_ASSERTION")]
"""


@pytest.fixture
def checkout(tmp_path):
    (folder := tmp_path / "checkout/src/tau2/domains/lamp").mkdir(parents=True)
    (folder / "environment.py").write_text(ENVIRONMENT)
    return tmp_path / "checkout"


async def test_a_domain_calls_the_checkouts_tools(checkout, tmp_path):
    found = sparring_json("import", checkout, "--domain", "lamp", "--out", tmp_path / "lamp")
    assert found["imported"] == ["on", "off", "dim"] and "left out 1 task" in found["warnings"][0]
    assert "class Toolkit" not in (tmp_path / "lamp/tools.py").read_text()
    assert (await check_domain(tmp_path / "lamp")).tasks == {"broken": ["dim"], "trivial": ["off"], "unrepeatable": []}


def test_what_cannot_be_imported_is_explained(checkout, tmp_path):
    with pytest.raises(InputError, match="lamp"):
        import_domain(checkout, "lamps", tmp_path / "out", None)
    with pytest.raises(InputError, match="not an empty folder"):
        import_domain(checkout, "lamp", checkout, None)
    (checkout / "src/tau2/domains/lamp/environment.py").write_text("import absent_library")
    with pytest.raises(InputError, match=r"absent_library.*--python"):
        import_domain(checkout, "lamp", tmp_path / "out", None)
    assert not (tmp_path / "out").exists()
