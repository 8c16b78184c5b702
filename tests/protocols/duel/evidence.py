"""Reads a duel's report as data: its sections, its cases, and the cases that a cell opens."""

from sparring.engine.journal import Journal
from sparring.protocols.planning import stored_job
from sparring.protocols.results import build_result


class Evidence:
    def __init__(self, folder):
        with Journal.read(folder) as journal:
            protocol, job = stored_job(journal)
            self.cases = list(protocol.cases(journal, job))
            self.sections = {section.title: section for section in build_result(journal)._sections}
            calls = {pane.call for case in self.cases for pane in case.panes} - {None}
            self.transcripts = {call: journal.transcript(call) for call in calls}

    def select(self, **facets):
        return [case for case in self.cases if facets.items() <= case.facets.items()]

    def cell(self, title, row, column):
        """A cell, and the cases that it opens."""
        section = self.sections[title]
        down, across = [cells[0] for cells in section.rows].index(row), list(section.columns).index(column)
        return section.rows[down][across], self.select(**section.links[down][across])
