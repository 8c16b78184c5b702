import re

from sparring.cli import build_app
from sparring.protocols.registry import PURPOSES


def test_help_opens_with_the_first_jobs_and_lists_every_protocol(capsys):
    build_app().help_print([])
    listed = re.findall(r"^│ ([a-z]+) ", capsys.readouterr().out, re.MULTILINE)
    assert listed[:3] == ["demo", "eval", "choose"]
    assert set(PURPOSES) - set(listed) == {"workflow"}  # its command is `author --style workflow`
