"""The method: admit scenarios, play each without a mediator and with each one, and measure with both rulers."""

import functools
import itertools

import msgspec

from sparring.engine.run import Run
from sparring.protocols.mediate import deals, inputs, rulers, writing
from sparring.protocols.mediate.records import Candidate, Dispute, Outcome, Talk
from sparring.protocols.mediate.scenarios import Scenario
from sparring.protocols.mediate.settings import CONDITIONS, GENERAL, LONG_HISTORY, THIRD_PARTY, MediateConfig, Roles
from sparring.protocols.mediate.talks import hold_talk, rate
from sparring.text import derive_seed, fingerprint

_TALKS = "talks"  # what the progress display counts


async def mediate(run: Run, config: MediateConfig) -> None:
    settings, roles = config.settings, config.sources.roles
    scenarios = await admit_scenarios(run, config)
    disputes = [
        seated(config, name, scenario, condition, repeat)
        for repeat in range(settings.repeats)
        for name, scenario in scenarios.items()
        for condition in settings.condition_names
        if condition != THIRD_PARTY or scenario.third_party
    ]
    await run.advance(_TALKS, total=len(disputes) * (1 + len(roles.mediators)))
    await run.scope("talks").map(functools.partial(play, roles=roles), map(run.note, disputes))


async def admit_scenarios(run: Run, config: MediateConfig) -> dict[str, Scenario]:
    """Try candidates until enough are admitted. One that still lacks a reply keeps its place."""
    admitted: dict[str, Scenario] = {}
    waiting, places = iter(inputs.candidates(config)), inputs.wanted(config)
    while batch := list(itertools.islice(waiting, places)):
        for found in await run.scope("admission").map(functools.partial(admit, config=config), batch):
            if found and not found.refusal and found.scenario in admitted.values():
                found = found._replace(refusal="it repeats another scenario")
            if found and found.scenario and not found.refusal:
                admitted[found.key] = found.scenario
            places -= found is None or run.note(found).refusal is None
    return admitted


async def admit(run: Run, candidate: Candidate, config: MediateConfig) -> Candidate:
    """A scenario must pass the enumeration, and then fail in every screening.

    Screenings are not the talks that gain is measured against. Those would have been chosen for failing, and so any
    mediator would seem to help.
    """
    if candidate.scenario:
        found = candidate._replace(refusal=deals.flaw(candidate.scenario))
    else:
        found = await writing.write_scenario(run, config.sources.roles.writer, config.sources.brief, candidate)
    if found.refusal or not (scenario := found.scenario):
        return found
    for number in range(config.settings.screenings):
        talk = await talk_once(run.scope(number), seated(config, found.key, scenario, GENERAL, number), None)
        found = found._replace(screenings=(*found.screenings, talk))
        if rulers.ending(scenario, talk.turns) == "deal":
            return found._replace(refusal="the parties settled it without a mediator")
    return found


def seated(config: MediateConfig, name: str, scenario: Scenario, condition: str, repeat: int) -> Dispute:
    """The seed gives each scenario its seating, the same under every condition. Each repeat moves all along a seat."""
    unit, seed = f"{name}.{fingerprint(msgspec.to_builtins(scenario))[:6]}", derive_seed(config.seed, name)
    scenario = scenario.widened() if condition == THIRD_PARTY else msgspec.structs.replace(scenario, third_party=None)
    models = sorted(config.sources.roles.parties, key=lambda model: derive_seed(seed, model))
    seats, traits = range(repeat, repeat + len(scenario.parties)), CONDITIONS[condition]
    manners = [traits[(seat + seed) % len(traits)] for seat in seats]
    return Dispute(name, unit, scenario, condition, repeat, [models[seat % len(models)] for seat in seats], manners)


async def play(run: Run, dispute: Dispute, roles: Roles) -> None:
    """One unmediated talk, against which every mediator's talk is measured."""
    if dispute.condition == LONG_HISTORY:
        scenario = await writing.with_history(run.root().scope("history", dispute.name), roles.writer, dispute.scenario)
        dispute = dispute._replace(scenario=scenario)
    alone = run.note(await measured(run, dispute, await talk_once(run, dispute, None), None, roles.judges))
    await score_parties(run, alone)
    opener, tags = dispute.players[0], {"condition": dispute.condition}  # all share this score, but it needs one model
    await run.score("unmediated", alone.agreement[-1], model=opener, tags=tags, unit=dispute.unit, item=dispute.item)
    await run.advance(_TALKS, done=1)

    async def with_mediator(mediator: str) -> None:
        talk = await talk_once(run, dispute, mediator)
        if talk.interventions:
            found = await measured(run, dispute, talk, mediator, roles.judges)
            await score_parties(run.scope(mediator), found)
        else:  # it is the unmediated talk, and has been judged
            found = alone._replace(mediator=mediator, talk=talk)
        judged_gain = rulers.gain(alone.judged[-1], found.judged[-1]) if alone.judged and found.judged else None
        found = found._replace(gain=rulers.gain(alone.agreement[-1], found.agreement[-1]), judged_gain=judged_gain)
        await score_mediator(run.scope(mediator), mediator, run.note(found))
        await run.advance(_TALKS, done=1)

    await run.gather(*map(with_mediator, roles.mediators))


async def talk_once(run: Run, dispute: Dispute, mediator: str | None) -> Talk:
    """After a scenario is mended the talk is held again, but only the requests that changed are bought."""
    key = fingerprint(msgspec.to_builtins(dispute), mediator)
    return await run.once(Talk, lambda: hold_talk(run, dispute, mediator), key)


async def measured(run: Run, dispute: Dispute, talk: Talk, mediator: str | None, judges: list[str]) -> Outcome:
    """A talk under both rulers. While a judge's rating is missing, the program's still counts."""
    scenario, own = dispute.scenario, run.scope("ratings", mediator or "")
    asked = [rate(own.scope(at), scenario, talk, judge, at) for judge in judges for at in range(len(scenario.topics))]
    ratings = await run.unless_missing(run.gather(*asked)) or []
    judged = rulers.consensus(ratings, len(talk.turns))
    ending, agreement = rulers.ending(scenario, talk.turns), rulers.agreement(scenario, talk.turns)
    return Outcome(dispute, mediator, talk, ending, agreement, ratings, judged)


async def score_mediator(run: Run, mediator: str, outcome: Outcome) -> None:
    dispute, talk, spoke = outcome.dispute, outcome.talk, outcome.talk.interventions
    tags = {"condition": dispute.condition, "domain": dispute.scenario.domain, "outcome": outcome.ending}
    item, call = dispute.item, talk.mediator_call
    score = functools.partial(run.score, model=mediator, unit=dispute.unit, item=item, call=call, tags=tags)
    await score("gain", outcome.gain)
    await score("deals", outcome.ending == "deal")
    await score("spoke", len(spoke) / max(1, len(talk.turns) - len(spoke) - 1))
    if outcome.ending == "deal" and (deal := talk.turns[-1].position):
        await score("efficiency", deals.efficiency(dispute.scenario, deal))
        await score("fairness", deals.fairness(dispute.scenario, deal))
    if outcome.judged_gain is not None:
        await score("judged_gain", outcome.judged_gain, decided_by="judged")
        await score("timeliness", rulers.timeliness(outcome.judged, spoke), decided_by="judged")
        await score("effectiveness", rulers.effectiveness(outcome.judged, spoke), decided_by="judged")
        if spoke:
            await score("excess", outcome.judged_gain - outcome.gain, decided_by="judged")


async def score_parties(run: Run, outcome: Outcome) -> None:
    """A negotiator earns its surplus from a deal, nothing without one, and less for signing below its threshold."""
    dispute = outcome.dispute
    deal, seats = rulers.signed(dispute.scenario, outcome.talk.turns) or ((), [])
    for seat, (party, model) in enumerate(zip(dispute.scenario.parties, dispute.players, strict=True)):
        surplus = party.surplus(deal) if seat in seats else 0.0
        surplus = surplus if outcome.ending == "deal" else min(0.0, surplus)
        ended = "signed below its threshold" if surplus < 0 else "deal" if outcome.ending == "deal" else "no deal"
        item, call = f"{dispute.item}/{party.name}", outcome.talk.party_calls[seat]
        await run.score("surplus", surplus, model=model, unit=dispute.unit, item=item, call=call, outcome=ended)
