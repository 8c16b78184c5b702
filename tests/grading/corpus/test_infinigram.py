import array
import json
import math
import os
import resource
import subprocess
import sys

import pytest

from sparring import InputError
from sparring.grading.corpus.index import open_index
from sparring.grading.corpus.reward import CorpusReward
from tests.support.shared import ROOT


@pytest.fixture
def folder(tmp_path):
    """Files of the sizes that an index of 4 two-byte tokens has."""
    for name, size in (("tokenized.0", 8), ("table.0", 4), ("offset.0", 8)):
        (tmp_path / name).write_bytes(bytes(size))
    return tmp_path


def test_an_absent_package_or_tokenizer_is_named(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "infini_gram.engine", None)
    with pytest.raises(InputError, match="pip install infini-gram"):
        open_index(folder, "gpt2")
    with pytest.raises(InputError, match="--tokenizer"):
        open_index(folder)


def test_a_cut_off_index_is_refused(folder):
    (folder / "table.0").write_bytes(bytes(3))
    with pytest.raises(InputError, match="cut off"):
        open_index(folder, "gpt2")


@pytest.mark.real_model
def test_the_real_engine(tmp_path):
    pytest.importorskip("infini_gram", reason="needs the infini-gram and transformers packages, and GPT-2's tokenizer")
    # The engine counts matches once where their windows overlap, so these stand well apart.
    texts = ["Marie Curie was born in Warsaw."] * 3 + ["In Warsaw lived Marie Curie."] * 4 + ["The Nile is in Egypt."]
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts" / "a.jsonl").write_text("\n".join(json.dumps({"text": text + " x" * 2100}) for text in texts))
    options = {"data_dir": tmp_path / "texts", "save_dir": tmp_path / "index", "tokenizer": "gpt2", "cpus": 1, "mem": 1}
    options["ulimit"] = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    command = [sys.executable, "-m", "infini_gram.indexing", *(f"--{key}={value}" for key, value in options.items())]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1"})
    with open_index(tmp_path / "index", "openai-community/gpt2") as index:
        assert index.count("Marie Curie", "Warsaw") == 7
        assert index.count("Marie Curie", "Warsaw", window=2) == 4
        assert (index.count("Nile", "Egypt"), index.count("Nile", "Warsaw")) == (1, 0)
    reward = CorpusReward(tmp_path / "index", tokenizer="openai-community/gpt2")
    assert reward(completions=[r"The Nile crosses Egypt. \boxed{Egypt}"], answer=["Egypt"]) == [1.6]


@pytest.mark.real_model
def test_another_tokenizer_is_refused(tmp_path):
    pytest.importorskip("infini_gram", reason="needs the infini-gram and transformers packages, and GPT-2's tokenizer")
    from transformers import AutoTokenizer

    texts = [path.read_text(encoding="utf-8") for path in sorted((ROOT / "examples/corpus/articles").iterdir())]
    built = AutoTokenizer.from_pretrained("openai-community/gpt2")
    other = built.train_new_from_iterator(texts, vocab_size=500)
    other.save_pretrained(tmp_path / "other")
    for tokenizer, named in ((built, str(tmp_path / "other")), (other, "openai-community/gpt2")):
        tokens = array.array("H", [token for text in texts for token in (0xFFFF, *tokenizer.encode(text))]).tobytes()
        (tmp_path / "tokenized.0").write_bytes(tokens)
        (tmp_path / "table.0").write_bytes(bytes(len(tokens) // 2 * math.ceil(math.log2(len(tokens)) / 8)))
        (tmp_path / "offset.0").write_bytes(bytes(8))
        with pytest.raises(InputError, match="not the tokenizer that built"):
            open_index(tmp_path, named)
