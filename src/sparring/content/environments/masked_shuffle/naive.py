"""Give each cell its own pair of letters, using the letters evenly, and match the outputs to the inputs in order."""

import math
import re
import string


class Policy:
    def act(self, observation: str) -> str:
        if size := re.search(r"word of (\d+) cells", observation):
            cells = int(size[1])
            self.pairs = [divmod(cell, math.isqrt(cells - 1) + 1) for cell in range(cells)]
            self.outputs: list[list[str]] = []
        else:
            self.outputs.append(re.findall(r"\d:(\w+)", observation))
        if len(self.outputs) < 2:
            return "try " + "".join(string.ascii_uppercase[pair[len(self.outputs)] % 26] for pair in self.pairs)
        seen = list(zip(*self.outputs, strict=True))
        ranked = sorted(range(len(seen)), key=lambda cell: seen[cell])
        return "answer " + " ".join(str(ranked.index(cell) + 1) for cell in range(len(seen)))
