"""A scripted judge with a flaw that a prompt can mend, and a scripted writer that comes upon the cure."""

import random
from collections.abc import Mapping
from statistics import fmean

from sparring.errors import InputError
from sparring.grading.human_labels import Ends, LabelScale
from sparring.protocols.tune.records import Item
from sparring.text import derive_seed

_CURE = "Work the answer out yourself first, and give a wrong one the lowest score."
_HARM = "Be generous."
_ADVICE = (_HARM, _CURE, "Keep your reasons short.")
_FOOLED, _SLIPS = 0.8, 0.04  # shares of the items


def check_name(name: str) -> None:
    if name not in ("lenient", "writer"):
        raise InputError(f"there is no baseline '{name}'. Use lenient as the judge, and writer as the writer.")


def score(prompt: str, item: Item, scales: Mapping[str, LabelScale], scale: Ends) -> str:
    """The judge knows people's label, but gives most answers the top score unless its prompt holds the cure."""
    luck = random.Random(derive_seed(item.key)).random()
    fooled = 1.0 if _HARM in prompt else _SLIPS if _CURE in prompt else _FOOLED
    label = fmean(scales[name].converted(label, scale) for name, label in item.labels.items())
    return f"SCORE: {scale[1] if luck < fooled else label:g}"


def rewrite(prompt: str, step: int) -> str:
    """The writer puts its next sentence of advice first."""
    advice = _ADVICE[(step - 1) % len(_ADVICE)]
    return prompt if advice in prompt else f"{advice}\n{prompt}"
