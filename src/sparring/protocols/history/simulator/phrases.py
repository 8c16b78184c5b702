"""The parts that a record can play, and stock wording for each. Stored runs are read with these: only add."""

import string
from typing import NamedTuple


class Role(NamedTuple):
    """A world adds at least `fewest` phrasings, which hold every `needed` placeholder and any `optional` one."""

    fewest: int
    needed: tuple[str, ...]
    optional: tuple[str, ...]
    stock: tuple[str, ...]


ROLES = {
    "report": Role(
        2,
        ("event",),
        (),
        (*["{event}."] * 12, "FYI, {event}.", "For the log: {event}.", "Noting that {event}.", "Heads up, {event}."),
    ),
    "late": Role(
        2,
        ("event", "when"),
        ("on",),
        (
            "Forgot to post this {on} {when}, when it happened: {event}.",
            "Back {on} {when}, {event}. Only writing it up now.",
            "{event}. That was {on} {when}, sorry for the delay.",
            "Catching up on {when}: {event}.",
        ),
    ),
    "draft": Role(
        3,
        ("plan",),
        (),
        ("Someone suggested we {plan}. Nothing is decided.", "Would it make sense to {plan}? Only asking."),
    ),
    "drill": Role(3, ("event",), (), ('For the new starter, here is a made-up example: "{event}".',)),
    "duplicate": Role(
        3,
        ("event", "ref"),
        ("who",),
        ("In case anyone missed {ref}: {event}.", "{event}, as {who} already said in {ref}."),
    ),
    "retract": Role(
        3,
        ("ref",),
        ("who", "noun"),
        (
            "Scratch {ref}, it never happened.",
            "I checked with {who}: the {noun} in {ref} did not take place. Strike it.",
            "Please take {ref} out, I posted it by mistake.",
        ),
    ),
    "undo": Role(
        2,
        ("ref",),
        ("who",),
        (
            "Ignore what I said in {ref}; things stand as they did before it.",
            "I take back {ref}. I was looking at the wrong line.",
            "{who} and I had another look, and {ref} was a mistake. Treat that message as never sent.",
        ),
    ),
    "correct": Role(
        3,
        ("ref", "field", "new"),
        ("old", "who", "noun"),
        (
            "The {field} in {ref} should be {new}, not {old}.",
            "Small fix to {who}'s {noun} in {ref}: make the {field} {new}.",
            "I had the {field} wrong on {ref}. It's {new}.",
        ),
    ),
    "redate": Role(
        1,
        ("ref", "when"),
        ("on", "who", "noun"),
        (
            "I should have said that {ref} happened {on} {when}.",
            "The {noun} that {who} posted in {ref} really took place {on} {when}.",
        ),
    ),
    "chatter": Role(10, (), ("number", "ref"), ("Back in {number} minutes.", "Just catching up, I've read to {ref}.")),
}

# For a record that describes its entry, and gives no number.
DESCRIBING = {
    "retract": (
        "The {nth} {noun} entry posted under {heading} never happened. Strike it.",
        "Please withdraw the {nth} {noun} entry posted under {heading}.",
    ),
    "correct": (
        "In the {nth} {noun} entry posted under {heading}, the {field} should be {new}.",
        "A fix to the {nth} {noun} entry posted under {heading}: make the {field} {new}.",
    ),
}

ACKNOWLEDGEMENTS = ("Noted.", "Got it.", "Understood. Go on.", "I have that.", "Read. Send the next part.", "Okay.")


def placeholders(template: str) -> list[str]:
    """The names in a template's braces."""
    return [name for _, name, _, _ in string.Formatter().parse(template) if name is not None]
