"""How much text an environment may show, so that every episode fits a modest context."""

# In bytes of UTF-8, which follow tokens more closely than characters do. An episode's count includes the hint.
_HINT_BYTES, _OBSERVATION_BYTES, _EPISODE_BYTES = 4_000, 12_000, 64_000
_TURN_BYTES = 2_000  # a long turn budget raises the episode's limit to this much a turn
_LONG_COMMAND, _SAMPLE = 200, 20


class Meter:
    """Adds up what one episode shows. A solver's long command that is repeated back to it is not charged."""

    def __init__(self, hint: str, max_turns: int) -> None:
        self._hint = self._total = len(hint.encode())
        self._most = max(_EPISODE_BYTES, _TURN_BYTES * max_turns)
        self._long: list[str] = []

    def excess(self, observation: str, command: str | None = None) -> str | None:
        """Count an observation, which answers `command`. Says which limit has been passed, if any."""
        if command and len(command.encode()) > _LONG_COMMAND:
            self._long.append(command)
        echoed = sum(2 * len(each.encode()) for each in self._long if _middle(each) in observation.casefold())
        size = max(0, len(observation.encode()) - echoed)
        self._total += size
        for what, found, limit in (
            ("The hint has", self._hint, _HINT_BYTES),
            ("An observation has", size, _OBSERVATION_BYTES),
            ("The hint and one episode's observations have", self._total, self._most),
        ):
            if found > limit:
                return f"{what} {found:,} bytes of text, and the limit is {limit:,}"
        return None


def _middle(command: str) -> str:
    return command[len(command) // 2 :][:_SAMPLE].casefold()
