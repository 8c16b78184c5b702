"""`sparring renew`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from sparring.cli.flags import assignments, data_or_config
from sparring.cli.output import JsonFlag
from sparring.cli.protocol import ExecutorFlag
from sparring.cli.running import REPEATED, BaseUrl, Budget, DryRun, Models, Out, Overrides, carry_out

Several = Annotated[tuple[str, ...], Parameter(**REPEATED)]


def renew(
    data: str | None = None,
    /,
    *,
    docs: str | None = None,
    brief: str | None = None,
    models: Models = (),
    count: int | None = None,
    writer: str | None = None,
    checker: str | None = None,
    panel: Several = (),
    strike: Several = (),
    question: str | None = None,
    answer: str | None = None,
    choices: str | None = None,
    context: str | None = None,
    id: str | None = None,
    images: str | None = None,
    answer_format: Literal["letter", "text", "from-0", "from-1"] | None = None,
    subset: str | None = None,
    split: str | None = None,
    config: Path | None = None,
    out: Out = None,
    overrides: Overrides = (),
    budget: Budget = None,
    base_url: BaseUrl = None,
    executor: ExecutorFlag = "local",
    dry_run: DryRun = False,
    json: JsonFlag = False,
) -> int:
    """Write a harder benchmark from a used-up one, from documents or from a brief.

    Parameters
    ----------
    data
        The used-up benchmark, as for eval, or a TOML config.
    docs
        A folder of text, Markdown, HTML and PDF files. Every answer then rests on quotes from them.
    brief
        A text file that says what the benchmark should test.
    count
        How many new items must stand. By default, 20.
    writer
        The name of the model that writes. By default, the first.
    checker
        The name of the model that must reach each answer from its evidence.
    panel
        The name of a model whose failures guide the writer. By default, all but the writer.
    strike
        The id of an item to take out and replace, or several with commas between.
    question
        DATA's column of questions, where its name is unusual.
    answer
        Its column of gold answers.
    choices
        Its column of choices, or several, as in A,B,C,D.
    context
        Its column that is shown before the question.
    id
        Its column that names each item.
    images
        Its column of images.
    answer_format
        How its gold answers name their choices.
    subset
        The subset of a Hugging Face data set.
    split
        Its split.
    config
        A TOML file with [models.NAME] tables, where DATA is a table.
    """
    from sparring.runner.arguments import Arguments, model_name

    data, config = data_or_config(data, config)
    struck = [name for text in strike for name in text.replace(",", " ").split()]
    texts = {"data": data, "docs": docs, "brief": brief, "question": question, "answer": answer, "choices": choices}
    texts |= {"context": context, "id": id, "images": images, "answer_format": answer_format}
    texts |= {"subset": subset, "split": split}
    texts |= {"writer": writer and model_name(writer), "checker": checker and model_name(checker)}
    flags = assignments("renew", {**texts, "count": count, "panel": list(map(model_name, panel)), "strike": struck})
    flags += ["renew.restore=[]"] if struck else []  # a stored one would undo the strike
    return carry_out(
        Arguments("renew", config, out, models, [*flags, *overrides], budget, base_url, executor), json, dry_run
    )
