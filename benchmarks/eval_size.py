"""The time and memory of `sparring eval` on a large file, with one built-in program as its model.

python -m benchmarks.eval_size [ITEMS...]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.command import COMMAND


def measure(items):
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "sums.jsonl").open("w", encoding="utf-8") as file:
            for n in range(items):
                row = {"id": n, "context": "Some words to read. " * 25, "question": f"What is {n} * 37?"}
                print(json.dumps(row | {"answer": n * 37, "topic": f"topic {n % 10}"}), file=file)
        command, start = [*COMMAND, "eval", "sums.jsonl", "-m", "baseline/digits-5"], time.monotonic()
        _, status, used = os.wait4(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL).pid, 0)
        assert status == 0
        seconds, cpu = time.monotonic() - start, used.ru_utime + used.ru_stime
        print(f"{items:,} items: {seconds:.0f} s, {cpu:.0f} s of CPU, {used.ru_maxrss / 1024:.0f} MB at most")


if __name__ == "__main__":
    for size in sys.argv[1:] or (1000, 10_000):
        measure(int(size))
