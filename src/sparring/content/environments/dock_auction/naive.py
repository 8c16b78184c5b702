"""Run the dealer up on every lot that can be spared and buy the others, but never overpay."""

import re


class Policy:
    def act(self, observation: str) -> str:
        status = r"You: (\d+) coins, (\d+)/(\d+).*rate (\d+).*\n.*limit: (\d+)"
        purse, owned, goal, rate, limit = map(int, re.findall(status, observation)[0])
        later = [int(crates) for crates in re.findall(r"\d+", observation.rpartition("in order:")[2])]
        bids = [limit if owned + sum(later) < goal else max(0, limit - 1)]
        if "one or more" in observation:
            bids += [rate * crates - 1 for lot, crates in enumerate(later, 1) if sum(later[lot:]) >= goal]
        return "bid " + " ".join(str(min(purse, bid)) for bid in bids)
