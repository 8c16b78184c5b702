"""Work that hundreds of in-process runs would each repeat. The tests of that work itself do without these."""

import copy
from collections import defaultdict
from typing import ClassVar

from sparring.play.checks import check_environment
from sparring.sandbox.linux import Helper

_verdicts = {}


class KeptHelper(Helper):
    """The real helper process, handed on to the next sandbox. Every guest is still a new, locked-down fork."""

    idle: ClassVar = defaultdict(list)

    def __init__(self, hash_seed, program):
        super().__init__(hash_seed, program)
        if kept := self.idle[hash_seed, program]:
            self._control, self._process, self._names = kept.pop()

    def close(self):
        if self._control:
            self.idle[self._hash_seed, self._program].append((self._control, self._process, self._names))
            self._control = self._process = None
        super().close()


async def checked_once(box, environment, played):
    """The real check, whose verdict follows from these values alone."""
    files = environment.source, environment.policy, environment.hint, environment.max_turns, environment.boxed
    if (key := (box.backend, *files, *played)) not in _verdicts:
        _verdicts[key] = await check_environment(box, environment, played)
    return copy.deepcopy(_verdicts[key])
