"""Says which models really answered, wherever a player's name alone would mislead."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from sparring.engine.config import Config
from sparring.engine.journal import Journal
from sparring.engine.model_changes import stored_addresses, stored_checksums
from sparring.engine.served import answering_models, are_one_model, is_file, served_names
from sparring.report.alarms import Alarm, quoted
from sparring.report.sentences import listed
from sparring.text import words


def other_models(journal: Journal, config: Config) -> Iterator[str]:
    """`config` is the one that the run stored, with its `served_by`."""
    by_id, addresses, checksums = served_names(journal), stored_addresses(journal), stored_checksums(journal)
    answered = {
        name: answering_models(by_id.get(key, set()), config.models[name]) for key, name in config.names.items()
    }
    notes = []
    for model, name in config.names.items():
        spec, models = config.models[name], answered[name]
        if not all(itertools.starmap(are_one_model, itertools.combinations(models, 2))):
            yield f"{Alarm.SEVERAL_MODELS} the scores of {name} mix the replies of {_all_of(models)}."
        elif name in config.served_by:
            asked = f"{name} asked for {spec.model}"
            yield f"{Alarm.ANOTHER_MODEL} {asked}, but its scores are those of {_all_of(models)}."
        elif spec.provider != "local" and any(_is_other_file(each, spec.remote_name) for each in models):
            notes.append(f"The server of {name} answered from the weights in {_all_of(models)}.")
        if len(places := addresses.get(model, ())) > 1:
            why = "same_model says that it is one model" if spec.same_model else "Sparring took them for one model"
            kind = "commands" if spec.provider == "command" else "addresses"
            notes.append(
                f"The replies of {name} came from {len(places)} {kind}, {_all_of(places)}, and {why}. "
                "If the weights differ, give it a new revision."
            )
        if len(checksums.get(model, ())) > 1 and not spec.same_model:
            notes.append(
                f"A secret in the settings of {name} changed during the run, and Sparring took it for a new key to "
                "the same model. If that setting chooses the model, give it a new revision."
            )
    yield from _shared(config, answered)
    yield from notes


def _shared(config: Config, answered: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """Players that ask for one model, say at two temperatures or through two agents' clients, are meant to share it."""
    players: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for name, spec in config.models.items():
        client = spec.remote_name.partition("/")[0] if spec.provider == "agent" else ""
        for model in answered[name]:
            players[model, client].append(name)
    for (model, _), names in players.items():
        asked = [config.models[name] for name in names]
        if len({spec.remote_name.rpartition("/")[2].casefold() for spec in asked}) > 1:
            yield (
                f"{Alarm.ONE_MODEL} {listed(names)} asked for different models, and all were served by "
                f"{quoted(model)}. Their scores may compare that model with itself."
            )


def _is_other_file(served: str, asked: str) -> bool:
    return is_file(served) and "".join(words(asked.rpartition("/")[2])) not in "".join(words(served))


def _all_of(names: Sequence[str]) -> str:
    return listed([quoted(name) for name in names])
