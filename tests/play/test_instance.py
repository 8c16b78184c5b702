import pytest

from sparring.play.environment import Environment
from sparring.play.instance import Instance

SOURCE = """
class OrderEnv:
    def __init__(self, max_turns): pass
    def reset(self, seed): return repr({shown}), {{}}
"""


@pytest.mark.parametrize(
    ("shown", "kept"),
    [("[n for n in {16, 8, 0}]", False), ("list({24, 16, 8, 0})", False), ("[seed in {16, 8, 0}]", True)],
)
async def test_kept_bytecode_behaves_as_the_source_does(box, shown, kept):
    """Stored runs were played from source, and these numbers collide, so their order tells how a set was built."""
    environment = Environment("order", "a", "control", SOURCE.format(shown=shown), "hint", None, 1)
    for _ in range(2):
        with Instance(box, environment) as instance:
            assert await instance.reset(8) == repr(eval(shown, {"seed": 8}))
    assert bool(box._bytecode._kept["env", environment.source]) == kept
