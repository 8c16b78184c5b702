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

WORDS = "Some words to read. "


def model(right_every, length):
    async def reply(messages):
        number = int(re.search(r"What is (\d+)", messages[-1]["content"][-40:])[1])
        return f"{number} {WORDS * (length // len(WORDS))}\\boxed{{{number * 37 + number % right_every}}}"

    return reply


def main(items, context=500, reply=0):
    with tempfile.TemporaryDirectory() as folder:
        with (data := Path(folder, "sums.jsonl")).open("w", encoding="utf-8") as file:
            for n in range(items):
                row = {"id": n, "context": f"{n} {WORDS * (context // len(WORDS))}", "question": f"What is {n} * 37?"}
                print(json.dumps(row | {"answer": n * 37, "topic": f"topic {n % 10}"}), file=file)
        config = {"models": {f"m{n}": model(n, reply) for n in (1, 2, 3)}, "eval": {"data": str(data)}}
        start = time.process_time()
        result = sparring.run("eval", config, out=Path(folder, "run"))
        seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{items:,} items, {result['calls']['made']:,} calls: {seconds:.1f} s of CPU, {peak:,.0f} MB at the peak")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
