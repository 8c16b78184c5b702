"""Look-ups in a local Infini-gram index, which the `infini-gram` package builds and reads."""

import array
import hashlib
import importlib
import itertools
import math
from pathlib import Path

from sparring.errors import InputError
from sparring.grading.corpus.index import WINDOW, Index, Unreadable, checked_window
from sparring.text import well_formed

_BLOCK, _BLOCKS = 2**20, 256
_TOKEN_TYPES = {2: "u16", 4: "u32"}
_SAMPLED_BYTES, _LEAST_AGREEMENT = 2**16, 0.9


class InfinigramIndex(Index):
    """Counts are the engine's own: in the tokenizer's tokens, with case, and estimated for very common names."""

    engine = "infini-gram"

    def __init__(self, folder: Path, tokenizer: str | None) -> None:
        shards = sorted(folder.glob("tokenized.*"))
        if not shards:
            raise InputError(f"{folder}: a folder, and no index. Try `sparring corpus index {folder} --out INDEX`.")
        token_types = {_token_type(shard) for shard in shards}
        if not tokenizer:
            raise InputError(f"{folder}: name the tokenizer that built this Infini-gram index, as in --tokenizer gpt2.")
        try:
            engines, transformers = map(importlib.import_module, ("infini_gram.engine", "transformers"))
        except ImportError as error:
            raise InputError(
                f"{folder}: {error}. An Infini-gram index needs `pip install infini-gram transformers`."
            ) from None
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(tokenizer)
        except (OSError, ValueError) as error:
            raise InputError(f"The tokenizer '{tokenizer}' cannot be loaded: {error}") from None
        if not self._fits(shards[0], min(token_types)):
            raise InputError(f"{folder}: '{tokenizer}' is not the tokenizer that built this index. Name that one.")
        self._folder = folder
        self._engine = engines.InfiniGramEngine(
            str(folder), self._tokenizer.eos_token_id or 0, len(self._tokenizer), token_dtype=min(token_types)
        )
        self.fingerprint = _fingerprint(shards)

    def count(self, first: str, second: str, window: int = WINDOW) -> int:
        if not first.strip() or not second.strip():
            return 0
        clauses = [self._spellings(first), self._spellings(second)]
        found = self._engine.count_cnf(clauses, max_diff_tokens=checked_window(window))
        if "error" in found:
            raise Unreadable(f"{self._folder}: {found['error']}. Is this the tokenizer that built the index?")
        return int(found["count"])

    def close(self) -> None:
        """The engine unmaps its files when it is collected."""

    def _fits(self, shard: Path, token_type: str) -> bool:
        """Another tokenizer decodes the first documents to nonsense, which it then cuts into other tokens."""
        sample = array.array("H" if token_type == "u16" else "I")
        with shard.open("rb") as file:
            sample.frombytes(file.read(_SAMPLED_BYTES))
        separator = 256**sample.itemsize - 1
        documents = [list(tokens) for parts, tokens in itertools.groupby(sample, separator.__eq__) if not parts]
        if any(max(tokens) >= len(self._tokenizer) for tokens in documents):
            return False
        stored, again = set[tuple[int, int]](), set[tuple[int, int]]()
        for tokens in documents:
            text = self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False)
            stored.update(itertools.pairwise(tokens))
            again.update(itertools.pairwise(self._tokenizer.encode(text, add_special_tokens=False, verbose=False)))
        return len(stored & again) >= _LEAST_AGREEMENT * len(stored)

    def _spellings(self, name: str) -> list[list[int]]:
        """A name has other tokens after a space than at the start of a line."""
        name = well_formed(name.strip())
        spellings = {tuple(self._tokenizer.encode(text, add_special_tokens=False)) for text in (name, f" {name}")}
        return [list(spelling) for spelling in sorted(spellings)]


def _token_type(shard: Path) -> str:
    """The suffix table holds one pointer a token. The engine would read a cut-off table, and count 0 for everything."""
    table, offsets = (shard.with_name(name + shard.suffix) for name in ("table", "offset"))
    size = shard.stat().st_size
    if size and table.is_file() and offsets.is_file() and offsets.stat().st_size:
        for width, name in _TOKEN_TYPES.items():
            if table.stat().st_size * width == size * math.ceil(math.log2(size) / 8):
                return name
    raise InputError(f"{shard}: '{table.name}' or '{offsets.name}' is absent, cut off, or not for 2- or 4-byte tokens.")


def _fingerprint(shards: list[Path]) -> str:
    """All of a small shard, and evenly spaced blocks of a large one."""
    content = hashlib.blake2b(digest_size=6)
    for shard in shards:
        size = shard.stat().st_size
        content.update(size.to_bytes(8))
        with shard.open("rb") as file:
            for start in range(0, size, max(_BLOCK, size // _BLOCKS)):
                file.seek(start)
                content.update(file.read(_BLOCK))
    return content.hexdigest()
