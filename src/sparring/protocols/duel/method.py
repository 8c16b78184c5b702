"""The method: each environment is written, checked, played, revised, played again and audited."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sparring.engine.run import Run
from sparring.play.environment import Environment
from sparring.protocols.duel import precision
from sparring.protocols.duel.audit import audit_instance
from sparring.protocols.duel.authoring import author_slot
from sparring.protocols.duel.climbing import climb
from sparring.protocols.duel.countermove import countermove
from sparring.protocols.duel.gate import check_version
from sparring.protocols.duel.layout import ENVIRONMENTS, DuelConfig, Layout, countermove_scope, open_at_once, schedule
from sparring.protocols.duel.records import Growth, Revision, Slot
from sparring.protocols.duel.scores import as_counted, record_scores
from sparring.protocols.duel.solving import play_round, scout_round
from sparring.protocols.duel.story import Round, Story


class Item(NamedTuple):
    """The work on one environment: a slot to write it in, or the environment itself if it comes from a pack."""

    layout: Layout
    start: Slot | Environment
    number: int  # among its author's, from 0
    own_slots: Sequence[Slot]  # all of its author's, in order

    @property
    def key(self) -> str:
        return self.start.name


async def duel(run: Run, config: DuelConfig) -> None:
    """With a wanted precision, the authors go on adding environments until it is reached."""
    layout, finished = Layout.of(config), dict[str, Story]()
    width = open_at_once(config, max(player.concurrency for player in run.context.players.values()))
    size: int | None = layout.written
    while size:
        items = _items(layout, schedule(layout, config.sources.pack, size))
        new = [item for item in items if item.key not in finished]
        await run.advance(ENVIRONMENTS, total=len(new))
        done = await run.scope(ENVIRONMENTS).map(take_through, new, width=width)
        if None in done:
            return
        finished |= {story.name: story for story in done if story}
        stories = [finished[item.key] for item in items]
        size = await _next_size(run, layout, size, stories) if config.settings.precision else None
    await record_scores(run, layout, stories)


async def take_through(run: Run, item: Item) -> Story:
    """Offline, an environment that is not finished still gives its story so far."""
    start, names = item.start, item.layout.names
    story = Story(start.name, names[start.author] if isinstance(start, Slot) else start.author, start.domain)
    work = _admit_and_play(run, item, story)
    await (work if run.live else run.unless_missing(work))
    await run.advance(ENVIRONMENTS, done=1)
    return story


async def _admit_and_play(run: Run, item: Item, story: Story) -> None:
    layout, start = item.layout, item.start
    if isinstance(start, Slot):
        story.entry = await author_slot(run, layout, start, item.own_slots)
        story.environment = story.entry.environment
    else:
        story.environment = start
        if layout.settings.check or start.level > max(1, start.levels):
            story.verdict = await check_version(run, layout, start)
    if story.environment is None or (story.verdict and not story.verdict.ok):
        story.status = "dropped" if story.entry else "rejected"
        return
    story.status = "admitted"
    await _play_and_revise(run, layout, story, story.environment, layout.scouting(start.author, item.number))


async def _play_and_revise(run: Run, layout: Layout, story: Story, environment: Environment, scouts: list[str]) -> None:
    """The feedback rounds with their countermoves, the round that is scored, and the audit. A crash ends them."""
    settings, author, rounds = layout.settings, layout.reviser(environment) or "", layout.rounds(environment)
    story.scouted = rounds if scouts else 0
    story.rounds.append(Round.of(environment, 0, settings.reuse))
    if settings.adaptive:
        await (climb if environment.levels else play_round)(run, layout, story)
        return
    for number in range(rounds):
        scope = run.scope(countermove_scope(number))
        shown = await (scout_round(run, layout, story, scouts) if scouts else play_round(run, layout, story))
        if scouts and not run.live and (story.crash or not await scope.peek(Revision)):
            await play_round(run, layout, story)  # the story ends here, but this version may have been played in full
        if story.crash:
            return
        revision = await countermove(scope, layout, author, environment, shown)
        story.revisions.append(revision)
        story.environment = environment = revision.standing(environment)
        story.rounds.append(Round.of(environment, number + 1, settings.reuse))
    await play_round(run, layout, story)
    if settings.placebo:
        await play_round(run, layout, story, placebo=True)
    if settings.audit and layout.models and not story.crash:
        for seed in story.rounds[-1].flagged(story.plays, layout.players or layout.solvers):
            if audit := await run.unless_missing(audit_instance(run, layout.models, author, environment, seed)):
                story.audits[seed] = audit


async def _next_size(run: Run, layout: Layout, size: int, stories: Sequence[Story]) -> int | None:
    """A decision to go on is frozen, so that what it bought still counts if the wanted precision changes."""
    growth = await run.scope("growth").peek(Growth, str(size))
    if growth is None and run.live:
        scores = as_counted(await record_scores(run, layout, stories), layout)
        width = precision.widest([score for score in scores if score.tags["scored"] == "yes"], layout.settings.hinted)
        if more := precision.next_size(layout.settings, size, width):
            growth = await run.scope("growth").freeze(Growth(more), str(size))
    return growth.per_author if growth else None


def _items(layout: Layout, starts: Sequence[Slot | Environment]) -> list[Item]:
    slots = [start for start in starts if isinstance(start, Slot)]
    own_slots = {author: [slot for slot in slots if slot.author == author] for author in layout.models}
    items, earlier = [], Counter[str]()
    for start in starts:
        items.append(Item(layout, start, earlier[start.author], own_slots.get(start.author, ())))
        earlier[start.author] += 1
    return items
