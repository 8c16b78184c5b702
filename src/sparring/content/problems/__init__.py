"""Small coding problems, in each layout that `evolve` reads, and hard ones."""

from pathlib import Path

HARD = Path(__file__).with_name("hard.jsonl")
BUNDLED = sorted(set(HARD.parent.glob("*.jsonl")) - {HARD})
