"""Made-up logs in the layouts of Inspect and lm-eval."""

import json

from sparring.tables.logs import zipfile


def sample(id_, scores, epoch=1, **more):
    question, reply = f"What is {id_} squared?", {"role": "assistant", "content": [{"type": "text", "text": f"{id_}?"}]}
    return {
        "id": id_,
        "epoch": epoch,
        "input": question,
        "target": str(id_**2),
        "messages": [{"role": "user", "content": question}, reply],
        "output": {"choices": [{"message": reply}]},
        "scores": {scorer: {"value": value} for scorer, value in scores.items()},
    } | more


def marked(marks):
    return [sample(n, {"match": mark}) for n, mark in enumerate(marks, 1)]


def inspect_log(path, model, samples, status="success", **task):
    path.parent.mkdir(parents=True, exist_ok=True)
    header = {"version": 2, "status": status, "eval": {"task": "squares", "model": model, **task}}
    if path.suffix == ".json":
        path.write_text(json.dumps(header | {"samples": samples}, indent=2))
        return path
    with zipfile.ZipFile(path, "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("_journal/start.json" if status == "started" else "header.json", json.dumps(header))
        for each in samples:
            archive.writestr(f"samples/{each['id']}_epoch_{each['epoch']}.json", json.dumps(each))
    return path


def line(doc_id, filter_, **metrics):
    return {
        "doc_id": doc_id,
        "doc": {"question": f"What is {doc_id} squared?", "answer": f"Multiply. #### {doc_id**2}", "level": 3},
        "target": str(doc_id**2),
        "arguments": {"gen_args_0": {"arg_0": f"Q: What is {doc_id} squared?\nA:", "arg_1": {"until": ["Q:"]}}},
        "resps": [[f"{doc_id}?"]],
        "filtered_resps": [str(doc_id)],
        "filter": filter_,
        "metrics": list(metrics),
        "doc_hash": f"{doc_id:064x}",
    } | metrics


def lm_eval_log(root, model, task, lines, date="2026-01-02T03-04-05.678901"):
    folder = root / model.replace("/", "__")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"results_{date}.json").write_text(json.dumps({"results": {task: {}}, "model_name": model}))
    path = folder / f"samples_{task}_{date}.jsonl"
    path.write_text("".join(json.dumps(each) + "\n" for each in lines))
    return path
