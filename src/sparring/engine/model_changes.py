"""Keeps the replies of two models from being scored under one name."""

from collections.abc import Mapping

import msgspec

from sparring.engine.config import Config, missing_secret
from sparring.engine.journal import PREFLIGHT, Journal
from sparring.engine.ledger import Attempt, Call
from sparring.engine.players import Player
from sparring.engine.rate_limits import address_of, one_spelling
from sparring.engine.served import answering_models, are_one_model, model_in, served_names
from sparring.engine.writer import Writer
from sparring.models.secret_finding import hidden, hidden_like
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Outcome, Reply
from sparring.text import fingerprint, shorten

ADDRESSES, CHECKSUMS = "addresses", "checksums"  # keys of the journal's `meta`
_CHECKSUM_DIGITS = 4  # enough to notice a change, and too few to find a secret from
_SET_ASIDE = ("set aside",)


class SetAside(msgspec.Struct):
    """A paid reply that may be another model's. Its call is stored as failed until the user says otherwise."""

    call: int
    model: str
    address: str
    reply: Reply


def stored_addresses(journal: Journal) -> dict[str, list[str]]:
    """By player, the URLs and commands from which its replies came, without their secrets."""
    return journal.meta(ADDRESSES, dict[str, list[str]]) or {}


def stored_checksums(journal: Journal) -> dict[str, list[str]]:
    """By player, a checksum of each set of secrets with which its replies were bought."""
    return journal.meta(CHECKSUMS, dict[str, list[str]]) or {}


class ModelChanges:
    """Compares each new reply with a player's earlier ones: by the name that it gives, and by where it came from.

    `unconfirmed` holds the players for which there is reason to doubt, until a reply has removed it.
    """

    def __init__(self, journal: Writer, players: Mapping[str, Player]) -> None:
        self._journal, self._specs = journal, {model: player.spec for model, player in players.items()}
        self._addresses, self._checksums = stored_addresses(journal), stored_checksums(journal)
        self._now = {model: self._address(model, player) for model, player in players.items()}
        aside = [each for each in journal.records(SetAside, _SET_ASIDE) if each.model in players]
        with journal.transaction():
            self._note_earlier_addresses()
            for each in aside:
                is_cleared = self._specs[each.model].same_model and each.address == self._now[each.model]
                if is_cleared and journal.fill_call(each.call, each.reply):
                    self._note_address(each.model, each.address)
            journal.put_meta({ADDRESSES: self._addresses})
        self._served = served_names(journal)
        doubted = {each.model for each in aside} | set(filter(self._has_moved, players))
        self.unconfirmed = {model for model in doubted if not self._specs[model].same_model}
        self._accepted: set[tuple[str, str]] = set()

    def objection_to_asking(self, model: str) -> str | None:
        """Why this player must not be called: it lacks a secret, or no reply could show that it is the same model."""
        spec = self._specs[model]
        if lack := missing_secret(self._name(model), spec):
            return lack
        if spec.same_model or not self._has_moved(model) or self._names(model):
            return None
        return self._unnamed(model)

    def needs_review(self, call: Call, reply: Reply) -> bool:
        """Whether a reply's name is new in this execution. A refusal that came as an HTTP error has none to review."""
        if (call.model, reply.served) in self._accepted or call.stage == PREFLIGHT:
            return False
        return bool(reply.served) or reply.outcome not in (Outcome.REFUSED, Outcome.TOO_LONG)

    def review(self, model: str, served: str) -> str | None:
        """Why a new reply must not be scored with the player's earlier ones. Otherwise it is now one of them."""
        spec, earlier = self._specs[model], self._names(model)
        name = model_in(served, spec)
        if not spec.same_model:
            if name and name not in earlier and not all(are_one_model(name, other) for other in earlier):
                change = f"its earlier replies came from {_quoted(*earlier)}, and {_quoted(name)} now answers"
                return f"{change}. No score uses the new replies. {self._advice(model)}"
            if not name and self._has_moved(model):
                return self._unnamed(model)
        self._accepted.add((model, served))
        self._served.setdefault(model, set()).add(served)
        self.unconfirmed.discard(model)
        self._note_address(model, self._now[model])
        if secrets := sorted(spec.secrets()):
            checksum = fingerprint(repr(secrets))[:_CHECKSUM_DIGITS]
            self._checksums[model] = sorted({*self._checksums.get(model, ()), checksum})
        return None

    def add_call(self, call: Call, attempt: Attempt, reservation: int | None, held: float | None) -> int:
        """`Writer.add_call` for a reply that has passed review, with the address that it came from."""
        self._journal.put_meta({ADDRESSES: self._addresses, CHECKSUMS: self._checksums})
        return self._journal.add_call(call, attempt, reservation, held)

    def set_aside(self, why: str, call: Call, attempt: Attempt, reservation: int | None, held: float | None) -> int:
        """In place of `Writer.add_call`: the cost counts, and the reply is kept where no score can find it."""
        failure = msgspec.structs.replace(
            attempt.reply, message=Message("assistant", ""), outcome=Outcome.ERROR, warning="", detail=why
        )
        number = self._journal.add_call(call, msgspec.structs.replace(attempt, reply=failure), reservation, held)
        body = msgspec.json.encode(SetAside(number, call.model, self._now[call.model], attempt.reply)).decode()
        self._journal.add_record(_SET_ASIDE, str(number), SetAside.__name__, body)
        return number

    def _address(self, model: str, player: Player) -> str:
        now = _command(player.spec) or str(hidden(address_of(player.model)))
        return next((each for each in self._addresses.get(model, ()) if hidden_like(now, each) == each), now)

    def _note_earlier_addresses(self) -> None:
        """A run of 0.1.0 kept no addresses, but its config has the last one."""
        config = self._journal.meta("config", Config)
        for model in (served_names(self._journal).keys() & self._specs.keys()) - self._addresses.keys():
            if config and model in config.names:
                was, now = config.models[config.names[model]].without_secrets(), self._specs[model].without_secrets()
                earlier = _command(was) or one_spelling(was.base_url or "") or "the provider's usual address"
                is_same = (was.base_url, _command(was)) == (now.base_url, _command(now))
                self._note_address(model, self._now[model] if is_same else earlier)

    def _note_address(self, model: str, address: str) -> None:
        if address not in self._addresses.setdefault(model, []):
            self._addresses[model].append(address)

    def _has_moved(self, model: str) -> bool:
        return bool(self._addresses.get(model)) and self._now[model] not in self._addresses[model]

    def _names(self, model: str) -> list[str]:
        return answering_models(self._served.get(model, set()), self._specs[model])

    def _unnamed(self, model: str) -> str:
        return (
            f"its earlier replies came from {_quoted(*self._addresses[model])}, and it is now at "
            f"{_quoted(self._now[model])}. No name in the replies shows that it is the same. {self._advice(model)}"
        )

    def _name(self, model: str) -> str:
        revision = self._specs[model].revision
        return model.removesuffix(f"@{revision}") if revision else model

    def _advice(self, model: str) -> str:
        table = f"models.{self._name(model)}"
        return (
            f"If it is another model, go back to the earlier one, or set a new {table}.revision to ask everything "
            f"again. If it is the same model, go on with --set {table}.same_model=true."
        )


def _command(spec: ModelSpec) -> str:
    """An agent's `command` only finds its client, which is told what model to use."""
    return "" if spec.provider == "agent" else " ".join(spec.without_secrets().command or ())


def _quoted(*names: str) -> str:
    return " and ".join(f"'{shorten(name, 200)}'" for name in names)
