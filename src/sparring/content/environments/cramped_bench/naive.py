"""Finish one ingredient at a time, the smallest first. With jigs, use whichever puts more parts in place."""

import re


def branch(name: str, recipes: dict[str, tuple[int, list[str]]]) -> list[str]:
    smallest_first = sorted(recipes[name][1], key=lambda each: recipes[each][0])
    return [*(part for each in smallest_first for part in branch(each, recipes)), name]


def greedy_jigs(parts: list[str], wanted: list[str], jigs: list[tuple[str, str]], moves: int) -> list[str]:
    used = []
    for _ in range(moves):
        options = [(name, [parts[int(place) - 1] for place in row.split()]) for name, row in jigs]
        name, parts = max(options, key=lambda option: sum(map(str.__eq__, option[1], wanted)))
        used.append(name)
    return used


class Policy:
    def act(self, observation: str) -> str:
        if task := re.search(r"Wanted: (.+)\nBench: (.+?)\. Moves left: (\d+)", observation):
            jigs = re.findall(r"Jig (\d): (.+)", observation)
            return "use " + " ".join(greedy_jigs(task[2].split(), task[1].split(), jigs, int(task[3])))
        if goal := re.search(r"Goal: make part (\w+)", observation):
            rows = re.findall(r"(\w+) \(size (\d+)\): ([A-Z ]*)", observation)
            self.order = branch(goal[1], {name: (int(size), parts.split()) for name, size, parts in rows})
        return f"make {self.order.pop(0)}"
