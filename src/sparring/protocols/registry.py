"""The protocols, by name. The command line reads this without importing any of them."""

from sparring.plugins import Registry

# The module that holds each one's PROTOCOL, and what its command does.
_BUILT_IN = {
    "eval": ("eval", "Score models on your own benchmark, and see whether it still tells them apart."),
    "renew": ("renew", "Write a harder benchmark from a used-up one, from documents or from a brief."),
    "duel": ("duel", "Run or resume a duel: models write environments, and solve each other's."),
    "probe": ("probe", "Run or resume a tournament in which models question each other."),
    "history": ("history", "Run or resume questions on long, self-correcting event logs."),
    "practice": ("practice", "Run or resume a test of whether agents learn from their own play."),
    "audit": ("audit", "Run or resume a test of whether judges can be gamed."),
    "tune": ("tune", "Improve a judge's prompt against people's labels, and prove the gain."),
    "evolve": ("evolve", "Run or resume the renewal of a coding benchmark, or score models on one."),
    "pipeline": ("pipeline", "Run or resume dependent stages of work, marked by their tests."),
    "tools": ("tools", "Run or resume a test of agents that serve a simulated user with tools."),
    "mediate": ("mediate", "Run or resume a test of whether a model can bring disputing parties to a deal."),
    "synthesize": ("history.synthesis", "Write an event-history world from a specification."),
    "workflow": ("tools.authoring", "Write a domain of tools from a brief."),  # `author --style workflow`
    "author": ("duel.pack_writer", "Write a pack of admitted environments, without playing them."),
}

_TARGETS = {name: f"sparring.protocols.{module}:PROTOCOL" for name, (module, _) in _BUILT_IN.items()}
# These two train weights. They live above this package, and have commands of their own.
_TARGETS |= {"train": "sparring.train:PROTOCOL", "teach": "sparring.train.teaching:PROTOCOL"}
_TARGETS["choose"] = "sparring.choose:PROTOCOL"  # it runs the others, so it too lives above them
PROTOCOLS = Registry("protocol", "sparring.protocols", _TARGETS)
PURPOSES = {name: purpose for name, (_, purpose) in _BUILT_IN.items()}
