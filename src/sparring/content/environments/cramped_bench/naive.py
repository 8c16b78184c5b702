"""Finish one ingredient at a time, the smallest first."""

import re


def branch(name: str, recipes: dict[str, tuple[int, list[str]]]) -> list[str]:
    smallest_first = sorted(recipes[name][1], key=lambda each: recipes[each][0])
    return list(dict.fromkeys([*(part for each in smallest_first for part in branch(each, recipes)), name]))


class Policy:
    def act(self, observation: str) -> str:
        if goal := re.search(r"Goal: make part (\w+)", observation):
            rows = re.findall(r"(\w+) \(size (\d+)\): ([A-Z\d ]*)", observation)
            self.order = branch(goal[1], {name: (int(size), parts.split()) for name, size, parts in rows})
            if "one or more" in observation:
                return "make " + " ".join(self.order)
        return f"make {self.order.pop(0)}"
