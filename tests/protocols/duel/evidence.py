"""Reads a duel's report as data: its sections, its cases, and the cases that a cell opens."""

from sparring.engine.journal import Journal
from sparring.report.sampling import Catalogue
from sparring.runner.result import build_result
from sparring.runner.stored import StoredRun


class Evidence:
    def __init__(self, folder):
        with Journal.read(folder) as journal:
            run = StoredRun.of(journal)
            self.cases = list(run.cases(results := run.results()))
            self.sections = {section.title: section for section in build_result(run, results)._sections}
            calls = {pane.call for case in self.cases for pane in case.panes} - {None}
            self.transcripts = {call: journal.transcript(call) for call in calls}

    def select(self, **facets):
        return [self.cases[place] for place in sorted(Catalogue(self.cases).select(facets))]

    def cell(self, title, row, column):
        """A cell, and the cases that it opens."""
        section = self.sections[title]
        down, across = [cells[0] for cells in section.rows].index(row), list(section.columns).index(column)
        return section.rows[down][across], self.select(**section.links[down][across])
