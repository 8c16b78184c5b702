"""The protocols, by name. The command line reads this without importing any of them."""

from sparring.plugins import Registry

# The module that holds each one's PROTOCOL, and what its command does.
_BUILT_IN = {
    "eval": ("eval", "Score models on your own benchmark, and see whether it still tells them apart."),
    "renew": ("renew", "Write a harder benchmark from a used-up one, from documents or from a brief."),
    "duel": ("duel", "Have models write text games and play each other's, to rank them as solvers and as authors."),
    "probe": ("probe", "Have models question each other, to rank them and find what each gets wrong."),
    "history": ("history", "Test models on long logs in which later records correct earlier ones."),
    "practice": ("practice", "Test whether an agent learns from its own play, and which memory helps."),
    "audit": ("audit", "Test whether a judge can be gamed: can a worse answer get a better score?"),
    "tune": ("tune", "Improve a judge's prompt against people's labels, and prove the gain."),
    "evolve": ("evolve", "Make a coding benchmark's problems harder, or score models on one."),
    "pipeline": ("pipeline", "Test models on coding in stages, each of which builds on their earlier ones."),
    "tools": ("tools", "Test agents that serve a simulated user with tools."),
    "mediate": ("mediate", "Test whether a model can bring disputing parties to a deal."),
    "synthesize": ("history.synthesis", "Have a model write a simulator for `history`, from your description."),
    "workflow": ("tools.authoring", "Write a domain of tools from a brief."),  # `author --style workflow`
    "author": ("duel.pack_writer", "Write a pack of admitted environments, without playing them."),
}

_TARGETS = {name: f"sparring.protocols.{module}:PROTOCOL" for name, (module, _) in _BUILT_IN.items()}
# These two train weights. They live above this package, and have commands of their own.
_TARGETS |= {"train": "sparring.train:PROTOCOL", "teach": "sparring.train.teaching:PROTOCOL"}
_TARGETS["choose"] = "sparring.choose:PROTOCOL"  # it runs the others, so it too lives above them
PROTOCOLS = Registry("protocol", "sparring.protocols", _TARGETS)
PURPOSES = {name: purpose for name, (_, purpose) in _BUILT_IN.items()}
