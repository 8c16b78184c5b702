"""The logs of Inspect and lm-eval, as a row for each sample. A row's `scores` are by scorer, and empty if it failed."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sparring.tables.grid import check_size, parsing
from sparring.tables.json_values import as_data

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

Sample = dict[str, Any]
_DATE = re.compile(r"_(\d{4}-[\dT.-]+)$")
_NO_SCORE = ("doc_id", "target", "perplexity")
_UNUSED = {"events": None, "events_data": None, "attachments": None, "store": None}


def unzipped_log(path: Path) -> dict[str, Any]:
    """Inspect's `.eval` as the document that its `.json` would hold, without the samples' events."""
    with parsing(path, "log"), zipfile.ZipFile(path) as archive:
        names = dict.fromkeys(archive.namelist())  # a sample that was run again is there twice, and the last counts
        head = "header.json" if "header.json" in names else "_journal/start.json"
        documents, size = [], 0
        for name in (head, *(name for name in names if name.startswith("samples/") and name.endswith(".json"))):
            check_size(path, unpacked_bytes=size + archive.getinfo(name).file_size)
            documents.append(json.loads(archive.read(name)) | _UNUSED)
            size += len(repr(documents[-1]))
        return {**documents[0], "samples": documents[1:]}


def samples_in(path: Path, values: Sequence[Any], warnings: list[str]) -> list[Sample] | None:
    """The samples among a file's JSON values, or None if it is no log."""
    match values:
        case [{"version": _, "eval": {"task": _, "model": _}} as log]:
            samples = _inspect(path, log, warnings)
        case [{"doc_id": _} as first, *_] if "model" not in first and first.keys() & {"filtered_resps", "doc_hash"}:
            samples = _lm_eval(path, values)
        case _:
            return None
    with parsing(path, "log"):  # a data set's own `answer` may be an option's number, and would hide `gold`
        return [{key: cell for key, cell in sample.items() if key != "answer"} for sample in samples]


def _inspect(path: Path, log: dict[str, Any], warnings: list[str]) -> Iterator[Sample]:
    if log.get("status") != "success":
        warnings.append(f"{path}: the evaluation did not finish, so samples may be missing.")
    arguments = ", ".join(f"{key}={value}" for key, value in sorted(as_data(log["eval"].get("task_args", {})).items()))
    run = {"model": log["eval"]["model"], "task": log["eval"]["task"] + f"({arguments})" * bool(arguments)}
    for sample in log.get("samples") or ():
        scores: dict[str, Any] = {}
        for scorer, score in (sample.get("scores") or {}).items():
            parts = score["value"] if isinstance(score["value"], dict) else {"": score["value"]}
            scores |= {f"{scorer} {key}".strip(): value for key, value in parts.items()}
        asked = (part if isinstance(part, str) else _text(part) for part in _listed(sample.get("input")))
        choices = (f"{chr(ord('A') + at)}. {choice}" for at, choice in enumerate(_listed(sample.get("choices"))))
        replies = (sample.get("output") or {}).get("choices") or ()
        row = {
            "id": sample["id"],
            "epoch": sample.get("epoch"),
            "question": "\n".join([*asked, *choices]),
            "gold": next(iter(_listed(sample.get("target"))), ""),
            "completion": _text(replies[0]["message"]) if replies else "",
            "messages": [message | {"content": _text(message)} for message in sample.get("messages", ())],
            "scores": {} if sample.get("error") or sample.get("invalidation") else scores,
        }
        yield (sample.get("metadata") or {}) | run | row


def _listed(value: Any) -> list[Any]:
    """Both tools write some fields as one value, a list, or an object of numbered parts."""
    return [*value.values()] if isinstance(value, dict) else value if isinstance(value, list) else [value] * bool(value)


def _text(message: dict[str, Any]) -> str:
    content = message["content"]
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content if "text" in part)


def _lm_eval(path: Path, lines: Sequence[Any]) -> Iterator[Sample]:
    """`MODEL/samples_TASK_DATE.jsonl` has a line for each document and filter. Old releases do not name the filter."""
    task, *dates = _DATE.split(path.name.removeprefix("samples_").partition(".json")[0])
    # The results of the same run name the model, which matters where several models share a folder.
    results = (json.loads(file.read_bytes()) for date in dates[:1] for file in path.parent.glob(f"*_{date}.json"))
    model = next((each.get("model_name") for each in results), "") or path.absolute().parent.name.replace("__", "/")
    run = {"model": model, "task": task, "epoch": 1}
    samples: dict[int, Sample] = {}
    seen = Counter[int]()
    for line in map(as_data, lines):
        requests, gold = [_listed(each) for each in _listed(line.get("arguments"))], str(line.get("target"))
        reply = next((reply for replies in _listed(line.get("resps")) for reply in _listed(replies)), None)
        question, completion = requests[0][0] if requests else "", reply if isinstance(reply, str) else ""
        if len(options := [part.strip() for each in requests for part in each[1:2] if isinstance(part, str)]) > 1:
            gold = options[int(gold)] if gold.isdigit() and int(gold) < len(options) else gold
            question = question if all(option in question for option in options) else "\n- ".join([question, *options])
        messages = [{"role": "user", "content": question}, {"role": "assistant", "content": completion}]
        row = {"id": line["doc_id"], "question": question, "gold": gold, "completion": completion, "messages": messages}
        scores = samples.setdefault(line["doc_id"], line.get("doc", {}) | run | row | {"scores": {}})["scores"]
        seen[line["doc_id"]] += 1
        for metric, value in line.items():
            if isinstance(value, int | float) and metric in line.get("metrics", line) and metric not in _NO_SCORE:
                scores[f"{metric},{line.get('filter', seen[line['doc_id']])}".removesuffix(",none")] = value
    yield from samples.values()
