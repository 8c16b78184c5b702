"""The question operators: a file for each family. Stored runs are read with their wordings, so only add to those."""

from sparring.protocols.history.simulator.operators import (
    aggregation,
    audit,
    comparison,
    counterfactual,
    locating,
    profile,
    ranking,
)
from sparring.protocols.history.simulator.question import OPERATORS

FAMILIES = {
    family: [name for name, operator in OPERATORS.items() if operator.family == family]
    for module in (ranking, comparison, aggregation, profile, audit, counterfactual, locating)
    for family in [module.__name__.rpartition(".")[2]]
}
# Those that need the state replayed. The others only filter entries, and count or add them.
REPLAYING = [name for name, operator in OPERATORS.items() if operator.needs & {"measure", "profile"}]

__all__ = ["FAMILIES", "OPERATORS", "REPLAYING"]
