"""Replies of a scripted author, for environments made from `echo`."""

import random
import re

from tests.support import echo

VALID, INVALID = "Sound.\nVERDICT: VALID", "It will not do.\nVERDICT: INVALID"


def plan(room, hint=echo.HINT):
    return f"<plan>\nBuild room {room}.\n</plan>\n<hint>\n{hint}\n</hint>\n<feasibility>\nEcho it.\n</feasibility>"


def code(source, policy=echo.POLICY):
    return f"<env>\n```python\n{source}```\n</env>\n" + (f"<policy>\n{policy}</policy>" if policy else "")


def room_of(asked):
    """The room that a request to implement, review, revise or audit is about."""
    return re.search(r"(?:Build room|Room) (\w+)", asked.messages[0]["content"])[1]


def domain_of(asked):
    return re.search(r"The domain is (?:dynamic )?(\w+)", asked.messages[0]["content"])[1]


def distinct_source(room):
    """An echo room whose unused decorations make its code unlike any other room's."""
    rng = random.Random(room)
    signs = ["+", "-", "*", "|", "&", "^", "<", ">", "==", "and", "or", ","]
    decorations = " ".join(f"{rng.randrange(1, 1000)} {rng.choice(signs)}" for _ in range(50))
    return f"{echo.source(room)}\n\nDECORATIONS = {decorations} 0\n"


def willing(passes):
    """A script in which every design is admitted at once and left unchanged. Rooms are named model_domain_N."""

    def script(asked):
        match asked.stage:
            case "duel.plan":
                earlier = asked.messages[0]["content"].count("<earlier_design>")
                return plan(f"{asked.model}_{domain_of(asked)}_{earlier + 1}")
            case "duel.implement":
                return code(distinct_source(room_of(asked)))
            case "duel.review" | "duel.audit":
                return VALID
            case "duel.analyse" | "duel.revise":
                return "<unchanged/>"
        return echo.player(passes)(asked)

    return script
