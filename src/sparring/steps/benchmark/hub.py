"""Loads a data set from Hugging Face."""

import re
from typing import Any

from sparring.errors import InputError
from sparring.plugins import require_extra
from sparring.text import shorten

PREFIX = "hf:"
_SUBSETS, _SPLITS = ("default", "main", "all"), ("test", "validation", "dev")  # in order of preference


class HubError(InputError):
    """The data set could not be loaded, perhaps only for now."""


def load_rows(name: str, subset: str | None, split: str | None) -> tuple[str, list[dict[str, Any]]]:
    """The name of the split that was read, and its rows. Labels are given by name, and images are not decoded."""
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", repository := name.removeprefix(PREFIX)):
        raise InputError(f"{name}: expected hf:OWNER/NAME. Give any subset with --subset, and any split with --split.")
    require_extra("hf", name, "datasets")
    import datasets

    try:
        try:
            splits = datasets.load_dataset(repository, subset)
        except ValueError:
            if subset or len(subsets := datasets.get_dataset_config_names(repository)) < 2:
                raise
            splits = datasets.load_dataset(repository, _pick(name, "subset", subsets, _SUBSETS))
    except InputError:
        raise
    except Exception as error:  # the library has no base class of its own
        raise HubError(f"{name}: cannot be loaded: {shorten(str(error), 600)}") from None
    if split and split not in splits:
        raise InputError(f"{name}: --split: it has no '{split}', only {', '.join(splits)}.")
    split = split or _pick(name, "split", list(splits), _SPLITS)
    rows: list[dict[str, Any]] = splits[split].to_list()
    for column, feature in splits[split].features.items():
        for row in rows if isinstance(feature, datasets.ClassLabel) else ():
            row[column] = None if row[column] in (None, -1) else feature.names[row[column]]
    return split, rows


def _pick(name: str, part: str, offered: list[str], preferred: tuple[str, ...]) -> str:
    if picked := offered if len(offered) == 1 else [each for each in preferred if each in offered]:
        return picked[0]
    raise InputError(f"{name}: it has several {part}s: {shorten(', '.join(offered), 600)}. Choose one with --{part}.")
