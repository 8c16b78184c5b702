"""One decision for one budget: runs other protocols in rounds, until it knows which model is best."""

from typing import Any, cast

from sparring.choose.records import ChooseSettings
from sparring.choose.rounds import conduct
from sparring.protocols.base import Protocol

PROTOCOL = Protocol[ChooseSettings, None](
    name="choose",
    settings=ChooseSettings,
    run=cast(Any, conduct),
    conducts=True,
    baseline=lambda name: None,  # each part checks its own
)
