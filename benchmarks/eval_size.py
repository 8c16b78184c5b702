"""The time and memory of `eval` with three scripted models: python -m benchmarks.eval_size ITEMS [CONTEXT REPLY]

CONTEXT and REPLY are lengths in characters. The models miss none, a half and two thirds of the items.
"""

import json
import re
import resource
import sys
import tempfile
import time
from pathlib import Path

import sparring
from sparring.export.formats import export_run

WORDS = "Some words to read. "


def model(right_every, length):
    async def reply(messages):
        number = int(re.search(r"What is (\d+)", messages[-1]["content"][-40:])[1])
        return f"{number} {WORDS * (length // len(WORDS))}\\boxed{{{number * 37 + number % right_every}}}"

    return reply


def measure(protocol, config, folder):
    """Runs with the report, and then exports in the same process."""
    start = time.process_time()
    result = sparring.run(protocol, config, out=folder / "run")
    print(f"{result['calls']['made']:,} calls: {time.process_time() - start:.1f} s of CPU, {peak()} at the peak")
    for format in ("csv", "rl"):
        export_run(folder / "run", format, folder / format)
    print(f"After exporting as csv and rl: {peak()}")
    return result


def peak():
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f} MB"


def main(items, context=500, reply=0):
    with tempfile.TemporaryDirectory() as folder:
        with (data := Path(folder, "sums.jsonl")).open("w", encoding="utf-8") as file:
            for n in range(items):
                row = {"id": n, "context": f"{n} {WORDS * (context // len(WORDS))}", "question": f"What is {n} * 37?"}
                print(json.dumps(row | {"answer": n * 37, "topic": f"topic {n % 10}"}), file=file)
        config = {"models": {f"m{n}": model(n, reply) for n in (1, 2, 3)}, "eval": {"data": str(data)}}
        measure("eval", config, Path(folder))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
