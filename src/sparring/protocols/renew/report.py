"""The report: before and after, who is favoured, the topics, the rejections, and each item with its evidence."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from sparring.protocols.renew import inputs
from sparring.protocols.renew.cases import ITEM, REJECTED, quotes_of
from sparring.protocols.renew.method import Answered
from sparring.protocols.renew.records import Renewal
from sparring.protocols.renew.saving import FILE_NAME, renewal_in
from sparring.protocols.renew.settings import RenewResults, team_of
from sparring.protocols.renew.stock import STRUCK
from sparring.protocols.renew.topics import quotas
from sparring.report.conclusion import RUN, Conclusion
from sparring.report.result import Findings
from sparring.report.sections import Pairs, Section, percent
from sparring.report.sentences import is_vague, listed
from sparring.results import standard
from sparring.results.favour import favour
from sparring.results.tables import Linked, Row, linked, table
from sparring.stats.intervals import Estimate
from sparring.stats.ranks import Place
from sparring.stats.rates import share_of
from sparring.steps.documents.screening import GIVES_ORDERS
from sparring.steps.drafts import DECLINED, tokens
from sparring.text import count_of, shorten

_MOST_LISTED = 200
_FIXES = {
    "checker disagrees": "Name a stronger --checker",
    GIVES_ORDERS: "Mend the documents, set renew.screen = false if they are harmless",
    DECLINED: "Give --docs that hold the facts to ask about, name another --writer",
}


def findings(results: RenewResults) -> Findings:
    """The standard report on the new items, after what is particular to their making."""
    config, renewal = results.config, renewal_in(results)
    found = standard.findings(dataclasses.replace(results, metrics={"after": results.metrics["after"]}))
    change, rejected = _Change(results, renewal), Counter(each.fault.reason for each in renewal.rejections)
    topics, documents = _coverage(results, renewal), config.sources.documents
    rejected.update(GIVES_ORDERS for _ in (documents.instructing if documents else ()))
    checkers = Counter(config.names.get(entry.checker, entry.checker) for entry in renewal.entries)
    found.data |= {
        "models": change.models,
        "items": {"count": len(renewal.entries), "wanted": config.settings.count, "file": FILE_NAME},
        "checked_by": checkers,
        "rejected": dict(rejected.most_common()),
        "topics": topics,
    }
    if documents:
        sizes = {"read": len(documents.digests), "excerpts": documents.total, "sampled": len(documents.excerpts)}
        found.data["documents"] = sizes | {"unread": documents.unread, "instructing": documents.instructing}
    found.faulty = len(renewal.entries) < config.settings.count and 0 < len(renewal.abandoned) == len(renewal.topics)
    made = _made(results, renewal, rejected.total())
    found.title, found.summary = "Renewed benchmark", [*_checked(checkers, renewal), *change.details(), *found.summary]
    found.about = "A model wrote new questions that a panel of models should find hard, and each answer was checked."
    if ranked := found.conclusion:
        advice = _shortfall(rejected) if found.faulty else change.advice()
        leaders = ranked.found[0] + change.advantage(found.data["metrics"]["after"]["ranking"])
        found.conclusion = Conclusion([made, *change.harder(), leaders], change.certainty() or ranked.certainty, advice)
    else:
        found.summary[:0] = [made, *([_shortfall(rejected)] if found.faulty else [])]
    found.sections = [change.section(), _topic_section(topics), _rejection_section(rejected), *found.sections]
    found.sections.insert(3, _item_section(renewal, config.names))
    if found.headline:  # a model pays nothing there for writing or checking
        calls = [score.call for score in results.where("after") if score.call]
        found.headline = dataclasses.replace(found.headline, stages=["renew.answer"], calls=calls)
    found.warnings += [*inputs.cautions(config), *_warnings(results, renewal)]
    found.anchoring = "Programs decided every score."
    return found


class _Change:
    """Each model's scores on the new items, against the old ones or, if there are none, against the first drafts."""

    def __init__(self, results: RenewResults, renewal: Renewal) -> None:
        config, names = results.config, results.config.names
        self._labels, self._renewal, self._names = config.labels, renewal, names
        self._metric, self._what = ("before", "old items") if config.sources.old else ("first_draft", "first drafts")
        self._after, self._earlier = results.where("after"), results.where(self._metric)
        teams = {entry.team for entry in renewal.entries} or {team_of(config, config.settings)}
        checkers = {team.checker for team in teams} | {entry.checker for entry in renewal.entries}
        self._roles = {
            "writer": {names.get(team.writer) for team in teams},
            "checker": {names.get(model) for model in checkers},
            "panel": {names.get(model) for team in teams for model in team.panel},
        }
        self.models = {model: self._of(model) for model in config.models}
        self._scored = {self._labels[model]: own for model, own in self.models.items() if own["drop"]}
        self._fell = {label: own for label, own in self._scored.items() if own["drop"].low > 0}

    def _of(self, model: str) -> dict[str, Any]:
        after, earlier = self._after.where(model=model), self._earlier.where(model=model)
        roles = [role for role, models in self._roles.items() if model in models]
        attempts = (each for entry in self._renewal.entries for each in entry.review.panel)
        panel = [name for name in self._roles["panel"] if name]
        return {
            "roles": roles,
            self._metric: earlier.estimate(),
            "after": after.estimate(),
            "drop": earlier.difference(after),
            "while_writing": share_of(each.correct for each in attempts if self._names.get(each.model) == model),
            "favour": None if roles == ["panel"] else favour(self._after, self._earlier, model, panel),
        }

    def harder(self) -> Iterator[str]:
        moves = [
            f"{name} {own[self._metric].value:.0%} to {own['after'].value:.0%}" for name, own in self._fell.items()
        ]
        if moves:
            share = f"{len(moves)} of {count_of(len(self._scored), 'model')}"
            yield f"They are clearly harder than the {self._what} for {share}: {listed(moves)}."
        elif self._scored:
            yield f"They are not clearly harder than the {self._what} for any model."
        if rose := [name for name, own in self._scored.items() if own["drop"].high < 0]:
            yield f"They are clearly easier for {listed(rose)}."

    def certainty(self) -> str:
        """Empty where no model has an earlier score."""
        if not self._fell:
            return "a small drop could be hidden by chance." * bool(self._scored)
        others = " The other models show no clear drop." * (len(self._fell) < len(self._scored))
        return f"each drop that is named is more than chance would give.{others}"

    def advantage(self, places: Sequence[Place]) -> str:
        makers = self._roles["writer"] | self._roles["checker"]
        leading = [place.name for place in places if place.rank == 1 and place.name in makers]
        return f" But these items favour {' and '.join(leading)}, who wrote or checked them." * bool(
            leading and places[1:]
        )

    def advice(self) -> str:
        more = "" if self._fell else " For a clearer drop, raise --count or put stronger models on the --panel."
        command = f"`sparring eval {RUN}/{FILE_NAME} -m MODEL --out {RUN}-scored`"
        return f"Read some of the new items in the report's table Items. Then score any model with {command}.{more}"

    def details(self) -> Iterator[str]:
        scored = self._scored
        if gains := [f"{name} {_points(own['favour'])}" for name, own in scored.items() if _tells(own["favour"])]:
            yield (
                "The items were chosen to be hard for the panel, which can favour the other models. The change in "
                f"their lead over it: {listed(gains)}. Some of that may be real skill."
            )
        if scored and all(own["roles"] for own in scored.values()):
            yield "Every model helped to choose the items. To see how an outsider fares, add one that is off the panel."

    def section(self) -> Section:
        rows: list[Row] = []
        for model, own in self.models.items():
            after, earlier = self._after.where(model=model), self._earlier.where(model=model)
            cells: Row = [earlier.cell(), after.cell(), after.link(own["drop"]), own["while_writing"]]
            favoured = after.link(own["favour"]) if _tells(own["favour"]) else own["favour"] and "too few items"
            rows.append([self._labels[model], ", ".join(own["roles"]) or "outsider", *cells, favoured])
        sides = [self._what.capitalize(), "New items"]
        pairs = [(self._labels[model], [own[self._metric], own["after"]]) for model, own in self.models.items()]
        note = (
            "Percent, with 95% intervals over items. A drop below 0 is a rise. While writing: the panel's score on the "
            "drafts. It runs low, since drafts were kept for being failed. Lead gained: how much a model's lead over "
            "the panel has grown. Part of that may be real skill on harder items."
        )
        columns = ["Model", "Role", *sides, "Drop", "While writing", "Lead gained"]
        return table("Before and after", note, columns, rows, Pairs("Accuracy (%)", sides, pairs), headline=True)


def _tells(favour: Estimate | None) -> bool:
    return favour is not None and not is_vague(favour)


def _points(estimate: Estimate) -> str:
    return f"{percent(estimate.value)} points ({percent(estimate.low)} to {percent(estimate.high)})"


def _made(results: RenewResults, renewal: Renewal, rejected: int) -> str:
    made, wanted = len(renewal.entries), results.config.settings.count
    items = f"{made:,} of " * (made < wanted) + count_of(wanted, "new item")
    anchor = "quotes found in the documents" if results.config.sources.documents else "a program that computes it"
    where = f", in the run folder's {FILE_NAME}. Each answer rests on {anchor}" * bool(made)
    return f"Wrote {items}{where}. Drafts rejected on the way: {rejected:,}."


def _checked(checkers: Counter[str], renewal: Renewal) -> Iterator[str]:
    if checkers:
        who = listed([f"{name} ({count_of(items, 'item')})" for name, items in checkers.most_common()])
        yield f"Each answer was reached again, from the question and its evidence alone, by {who}."
    if appealed := sum(entry.review.appeal is not None for entry in renewal.entries):
        yield (
            f"The checker missed {count_of(appealed, 'item')}, which the writer's own model then solved in a fresh "
            "conversation. Shown that solution, the checker named no flaw. Read these items first. To have another "
            "model confirm every answer, add a strong one as --checker."
        )


def _shortfall(rejected: Counter[str]) -> str:
    reason = rejected.most_common(1)[0][0]
    fix = _FIXES.get(reason, "Name a stronger --writer, give more material with --docs")
    return (
        f"{fix}, or raise renew.patience, and run again. "
        f"Writing stopped, since too many items in a row failed in every topic, most often as '{reason}'."
    )


def _warnings(results: RenewResults, renewal: Renewal) -> Iterator[str]:
    struck = {each.review.draft.key for each in renewal.rejections if each.review.draft and each.fault == STRUCK}
    if unknown := sorted(results.config.sources.struck.intersection(results.config.settings.strike) - struck):
        yield f"strike: no item of this benchmark has the id {listed(unknown)}. The ids are in {FILE_NAME}."
    if doubted := _doubted(results):
        yield (
            f"On {count_of(len(doubted), 'new item')}, all models give one answer, and it is not the gold one: "
            f"{listed(doubted[:20])}. The quotes may leave out an exception. Read these, and strike any that are wrong."
        )
    if unjudged := sum(each.unjudged for each in results.each(Answered) if each.score.metric != "first_draft"):
        yield (
            f"A judge might have credited {count_of(unjudged, 'answer')} in words that did not match the gold one. "
            "To have such answers judged, use sparring eval with --judge."
        )


def _doubted(results: RenewResults) -> list[str]:
    """The new items on which all models, two or more, give the same wrong answer."""
    missed = (each for each in results.each(Answered) if each.score.metric == "after" and not each.score.value)
    votes = Counter((each.name, tuple(tokens(each.given))) for each in missed if each.given)
    return sorted(name for (name, _), models in votes.items() if models == len(results.config.models) > 1)


def _coverage(results: RenewResults, renewal: Renewal) -> dict[str, dict[str, Any]]:
    quota = quotas(renewal.topics, results.config.settings.count if renewal.topics else 0)
    items, files = Counter[str](), defaultdict[str, set[str]](set)
    for entry in renewal.entries:
        items[entry.order.topic.name] += 1
        files[entry.order.topic.name].update(each.file for each in entry.draft.evidence)
    rejected = Counter(each.order.topic.name for each in renewal.rejections)
    return {
        topic.name: {
            "description": topic.description,
            "quota": quota[topic.name],
            "items": items[topic.name],
            "rejected": rejected[topic.name],
            "files": len(files[topic.name]),
            "abandoned": topic.name in renewal.abandoned,
        }
        for topic in renewal.topics
    }


def _topic_section(topics: dict[str, dict[str, Any]]) -> Section:
    rows: list[Row] = [
        [
            name + " (abandoned)" * own["abandoned"],
            own["quota"],
            *linked({"kind": ITEM, "topic": name}, own["items"]),
            *linked({"kind": REJECTED, "topic": name}, own["rejected"]),
            own["files"],
        ]
        for name, own in topics.items()
    ]
    note = "The writer set the quotas. That of a topic which it could not fill passes to the others."
    return table("Topics", note, ["Topic", "Quota", "Items", "Rejected drafts", "Files quoted"], rows, headline=True)


def _rejection_section(rejected: Counter[str]) -> Section:
    rows: list[Row] = [[why, Linked(n, {"kind": REJECTED, "outcome": why})] for why, n in rejected.most_common()]
    note = "A rejected draft goes back for repair, and is dropped if its repairs fail too."
    return table("Rejected drafts", note, ["Reason", "Drafts"], rows, headline=True)


def _item_section(renewal: Renewal, names: dict[str, str]) -> Section:
    rows: list[Row] = [
        [
            Linked(entry.draft.key, {"kind": ITEM, "id": entry.draft.key}),
            shorten(entry.draft.question, 600),
            entry.draft.answer,
            shorten(quotes_of(entry.draft) or entry.draft.program, 600),
            names.get(entry.checker, entry.checker),
        ]
        for entry in renewal.entries[:_MOST_LISTED]
    ]
    note = "To take an item out, run again with --strike ID. Another is written in its place."
    note += f" These are the first {_MOST_LISTED}, and {FILE_NAME} has all." * (len(renewal.entries) > _MOST_LISTED)
    return table("Items", note, ["Id", "Question", "Answer", "Evidence", "Checked by"], rows)
