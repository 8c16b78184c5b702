"""A scripted player whose every word tries to become markup."""

from tests.support import echo
from tests.support.server import streamed

NAME = "<img src=x onerror=alert(1)> $\\frac$ [bold] </svg><script>alert(2)</script>"
MARKUP = "</script><!--<script>alert(3)</script><img src=y onerror=alert(4)>"
CONTROLS = "\u202e\x1b[2J\x00\ud800"
THOUGHT = "Ein Überlegen <b>first</b>"
MIDDLE = "deep in the middle"
HUGE = f"{'long ' * 100_000}{MIDDLE}{' long' * 100_000}"


def reply(asked):
    """It wins, but for two plays of ash0 with the hint. In birch0 its first reply is a megabyte long."""
    room, _, hinted = echo.situation(asked.messages)
    move = echo.GIVE_UP if hinted and room == "ash0" else echo.right_move(asked.messages)
    padding = HUGE if room == "birch0" and len(asked.messages) == 2 and not hinted else ""
    return streamed(f"{MARKUP} {CONTROLS} {padding} {move}", reasoning_content=THOUGHT)
