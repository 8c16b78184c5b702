import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.protocols.pipeline.modules import module_in

CODE = "import re\n\ndef parse(text):\n    return '```' + text\n"


@pytest.mark.parametrize(
    "reply",
    [
        CODE,
        f"<module>\n{CODE}</module>",
        f"Sure.\n<module>\n```python\n{CODE}```\n</module>",
        f"Sure.\n```python\n{CODE}```\nDone.",
        f"```\n{CODE}```".replace("\n", "\r\n"),
        f"~~~py title='spans.py'\n{CODE}~~~",
        f"```python\n{CODE}",
        f"Here it is: ```python\n{CODE}```\nI hope that helps.",
        f"In a ```python block:\n```python\n{CODE.rstrip()}```\nI hope that helps.",
        f"I build on\n<module>\ndef earlier(): pass\n</module>\n```python\n{CODE}```",
        f"```python\ndef parse(text): pass\n```\nNo, rather:\n<module>\n{CODE}</module>",
        f"```python\ndef parse(text): pass\n```\nNo, rather:\n```python\n{CODE}```\nUse:\n```\nparse('1')\n```",
        "1. The module:\n" + "".join(f"   {line}" for line in f"```python\n{CODE}```".splitlines(keepends=True)),
    ],
)
def test_the_module_is_found_however_it_is_wrapped(reply):
    assert module_in(reply, "parse") == CODE


@pytest.mark.parametrize("reply", ["", "I would define parse(text).", "```python\n```", "<module>...</module>"])
def test_a_reply_without_code_has_no_module(reply):
    assert module_in(reply, "parse") is None


@pytest.mark.parametrize("wrapping", ["{}", "```python\n{}```"])
def test_a_fence_in_a_docstring_is_part_of_the_module(wrapping):
    source = 'def parse(text):\n    """Use:\n    ```\n    parse("1")\n    ```\n    """\n'
    assert module_in(wrapping.format(source), "parse") == source


def test_without_a_definition_the_longest_block_is_taken():
    assert module_in("```\nparse = str.split\n```\n```\nx\n```", "parse") == "parse = str.split\n"


@given(st.text("abc \n.", max_size=40), st.text("abc \n.", max_size=40))
def test_prose_round_a_block_changes_nothing(before, after):
    assert module_in(f"{before}\n```python\n{CODE}```\n{after}", "parse") == CODE
