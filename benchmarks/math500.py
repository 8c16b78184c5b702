"""Marks two models' public answers to MATH-500, and prints each that is not spelled as its gold answer, to be read.

    python -m benchmarks.math500 FOLDER

The folder is a checkout of rasbt/reasoning-from-scratch.
"""

import json
import sys
from pathlib import Path

from sparring.grading.extract import boxed
from sparring.grading.values import same


def main(folder: Path) -> None:
    problems = json.loads(next(folder.rglob("math500_test.json")).read_bytes())
    for path in sorted(folder.rglob("math500_*_answers.json")):
        accepted = 0
        for number, (problem, row) in enumerate(zip(problems, json.loads(path.read_bytes()), strict=True)):
            given, gold = boxed(row["prediction"]) or "", row["answer"]
            right = same(given, gold, question=problem["problem"])
            accepted += right
            if given != gold:
                print(number, "accepted" if right else "refused", row["prediction"][:100], gold, sep="\t")
        print(f"{path.name}: accepted {accepted} of {len(problems)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
