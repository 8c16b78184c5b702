"""Small coding problems, in each layout that `evolve` reads."""

from pathlib import Path

BUNDLED = sorted(Path(__file__).parent.glob("*.jsonl"))
