"""The small example pipeline, and scripted models that play it."""

import shutil
from pathlib import Path

SPANS = Path(__file__).parents[2] / "examples" / "pipeline-spans"
REFERENCES = {path.parent.name: path.read_text() for path in SPANS.glob("*/reference.py")}


def copy_spans(parent, changes=None):
    """A copy of the example. Each change is a file's new text, or None to delete it."""
    folder = Path(shutil.copytree(SPANS, parent / "spans-pipeline"))
    for name, text in (changes or {}).items():
        if text is None:
            (folder / name).unlink()
        else:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
    return folder


def fenced(source):
    return f"Here it is.\n\n```python\n{source}```"


def scripted(**plans):
    """For each model, its replies at each stage, the last one repeating. Elsewhere it gives a right module."""

    def script(asked):
        stage = asked.stage.removeprefix("pipeline.")
        replies = plans.get(asked.model, {}).get(stage, [fenced(f"# by {asked.model}\n{REFERENCES[stage]}")])
        reply = replies[min(len(asked.texts("assistant")), len(replies) - 1)]
        return reply() if callable(reply) else reply

    return script
