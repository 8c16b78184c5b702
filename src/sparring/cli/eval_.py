"""`sparring eval`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from sparring.cli.flags import assignments, data_or_config
from sparring.cli.output import JsonFlag
from sparring.cli.protocol import ExecutorFlag
from sparring.cli.running import REPEATED, BaseUrl, Budget, DryRun, Models, Out, Overrides, carry_out
from sparring.errors import InputError


def eval_(
    data: str | None = None,
    /,
    *,
    models: Models = (),
    judge: Annotated[tuple[str, ...], Parameter(**REPEATED)] = (),
    question: str | None = None,
    answer: str | None = None,
    choices: str | None = None,
    context: str | None = None,
    id: str | None = None,
    images: str | None = None,
    aliases: str | None = None,
    answer_format: Literal["letter", "text", "from-0", "from-1"] | None = None,
    by: Annotated[tuple[str, ...], Parameter(**REPEATED)] = (),
    subset: str | None = None,
    split: str | None = None,
    limit: int | None = None,
    config: Path | None = None,
    out: Out = None,
    overrides: Overrides = (),
    budget: Budget = None,
    base_url: BaseUrl = None,
    executor: ExecutorFlag = "local",
    dry_run: DryRun = False,
    json: JsonFlag = False,
) -> int:
    """Score models on your own benchmark, and see whether it still tells them apart.

    Parameters
    ----------
    data
        A table, a folder of tables, hf:OWNER/NAME, or a TOML config. With none, the run in --out resumes.
    judge
        A model that marks answers in words, and does not compete. As for -m, or the name of a model.
    question
        The column of questions. Like the other columns, it is needed only where its name is unusual.
    answer
        The column of gold answers.
    choices
        The column of choices, or several, as in A,B,C,D.
    context
        The column that is shown before the question.
    id
        The column that names each item.
    images
        The column of images, or of their paths.
    aliases
        The column of other right answers.
    answer_format
        How a gold answer names its choice: by letter, by text, or by a number that counts from 0 or from 1.
    by
        A column to slice the scores by.
    subset
        The subset of a Hugging Face data set.
    split
        Its split. By default test, or else validation.
    limit
        Score only so many items, drawn by the seed.
    config
        A TOML file with [models.NAME] tables, where DATA is a table.
    """
    from sparring.runner.arguments import Arguments, model_name

    data, config = data_or_config(data, config)
    if both := [text for text in judge if "/" in text and text in models]:
        raise InputError(f"--judge {both[0]}: it is also a contestant, and no model may judge itself. Name another.")
    texts = {"data": data, "question": question, "answer": answer, "choices": choices, "context": context, "id": id}
    texts |= {"images": images, "aliases": aliases, "answer_format": answer_format, "subset": subset, "split": split}
    flags = assignments("eval", {**texts, "judges": list(map(model_name, judge)), "by": by, "limit": limit})
    named = [*models, *(text for text in judge if "/" in text)]
    arguments = Arguments("eval", config, out, named, [*flags, *overrides], budget, base_url, executor)
    return carry_out(arguments, json, dry_run)
