import random
import sqlite3

import pytest

from sparring import InputError
from sparring.grading.corpus import building
from sparring.grading.corpus.building import build_index
from sparring.grading.corpus.index import open_index
from sparring.grading.corpus.tokens import streamed_tokens, tokens
from tests.grading.corpus.naive import naive_count

# Each token with ways to write it. The scan reads the tokens, and the index reads the writing.
SPELLINGS = {
    "new": ["new", "New", "NEW"],
    "york": ["York", "\uff39ork"],
    "near": ["NEAR", "near"],
    "and": ["AND"],
    "not": ["NOT"],
    "cafe": ["café", "cafe\u0301", "CAFE", "ca\u00adfe"],
    "strasse": ["Straße", "STRASSE"],
    "1905": ["1905"],
    "moscow": ["Москва", "МОСКВА"],  # noqa: RUF001
    "athens": ["Αθήνας", "ΑΘΗΝΑΣ"],
    "india": ["भारत"],
    "filled": ["भरत"],
    "egypt": ["مصر"],
    "seoul": ["서울", "\u1109\u1165\u110b\u116e\u11af"],
    "east": ["東"],
    "capital": ["京"],
}
GAPS = [" ", " ", "\n", '" "', "* ", " (", ")^", "-", "_", ": ", "'", "\u00b6", "\u00a0", "\u2122 ", "\0", "\ud83d"]


def written(words, rng):
    return "".join(rng.choice(SPELLINGS[word]) + rng.choice(GAPS) for word in words)


@pytest.fixture
def index_of(tmp_path):
    def build(*texts):
        build_index(([text] for text in texts), tmp_path / "index")
        return open_index(tmp_path / "index")

    return build


@pytest.mark.parametrize(("row_tokens", "run_length"), [(2**16, 4096), (7, 5), (64, 40)])
def test_counts_equal_a_naive_scan(index_of, monkeypatch, row_tokens, run_length):
    monkeypatch.setattr(building, "ROW_TOKENS", row_tokens)
    monkeypatch.setattr(building, "RUN_LENGTH", run_length)
    rng = random.Random(row_tokens)
    weights = [1 / rank**1.3 for rank in range(1, len(SPELLINGS) + 1)]
    documents = [rng.choices(list(SPELLINGS), weights, k=rng.choice([0, 1, 5, 30, 150])) for _ in range(40)]
    stream = [word for document in documents for word in document]
    counts = []
    with index_of(*(written(document, rng) for document in documents)) as index:
        for _ in range(400):
            start = rng.randrange(len(stream) - 40)
            first, second = (stream[at : at + rng.randint(1, 4)] for at in (start, start + rng.choice([0, 1, 2, 30])))
            window = rng.choice([1, 2, 3, 10, 40, 1000])
            counts.append(index.count(written(first, rng), written(second, rng), window))
            assert counts[-1] == naive_count(documents, first, second, window), (first, second, window)
    assert sum(count > 0 for count in counts) > 150 and 0 in counts and len(set(counts)) > 30


def test_a_very_long_document_equals_a_naive_scan(index_of):
    rng = random.Random(1)
    document = rng.choices(["of", "the", *(f"w{n}" for n in range(2000))], [300, 500, *[1] * 2000], k=140_000)
    edge = building.ROW_TOKENS - 1
    pairs = [
        (document[edge - 2 : edge + 2], ["the"]),
        (["w1"], ["w2"]),
        (["of", "w3"], ["the", "w4"]),
        (["w5"], ["of"]),
    ]
    with index_of(" ".join(document)) as index:
        for first, second in pairs:
            assert index.count(" ".join(first), " ".join(second)) == naive_count([document], first, second, 1000)


@pytest.mark.parametrize(("between", "count"), [(0, 1), (999, 1), (1000, 0)])
def test_the_window_is_a_thousand_tokens_from_one_name_to_the_next(index_of, between, count):
    with index_of(f"Marie Curie {'x ' * between}New York City") as index:
        assert index.count("Marie Curie", "New York City") == index.count("New York City", "Marie Curie") == count


@pytest.mark.parametrize(
    ("texts", "first", "second", "count"),
    [
        (["Curie", "Warsaw"], "Curie", "Warsaw", 0),
        (["Warsaw Marie", "Curie Warsaw"], "Marie Curie", "Warsaw", 0),
        (["Curie Curie Curie Warsaw"], "Curie", "Warsaw", 1),
        (["Curie in Warsaw. " * 25], "Curie", "Warsaw", 25),
        (["New York, New York"], "New York", "York", 0),
        (["New York is named after York"], "New York", "York", 1),
        (["Paris Paris"], "Paris", "Paris", 0),
        (["東京は日本の首都です"], "東京", "日本", 1),
        (["Curie's Warsaw"], "Curie", "Wars*", 0),
        (["Curie's Warsaw"], "Curie", '"', 0),
    ],
)
def test_the_documented_cases(index_of, texts, first, second, count):
    with index_of(*texts) as index:
        assert index.count(first, second) == index.count(second, first, 10**30) == count


def test_pieces_may_end_anywhere():
    text = "Cafe\u0301 au lait, 3.14\n東京。Straße"
    assert tokens(text) == ["cafe", "au", "lait", "3", "14", "東", "京", "strasse"]
    for cut in range(len(text)):
        assert [token for part in streamed_tokens([text[:cut], text[cut:]]) for token in part] == tokens(text)


def test_the_fingerprint_follows_the_content(index_of):
    prints = [index_of(*texts).fingerprint for texts in (["a b"], ["a c"], ["b a"], ["a", "b"], ["a b"])]
    assert len(set(prints)) == 4 and prints[0] == prints[-1]


def test_a_failed_build_leaves_the_old_index(index_of, tmp_path):
    def failing():
        yield ["other text"]
        raise KeyboardInterrupt

    index_of("Curie Warsaw").close()
    with pytest.raises(KeyboardInterrupt):
        build_index(failing(), tmp_path / "index")
    with pytest.raises(InputError, match="No text"):
        build_index([["..."]], tmp_path / "index")
    assert open_index(tmp_path / "index").count("Curie", "Warsaw") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["index"]


def test_only_an_index_is_overwritten_or_opened(tmp_path):
    (tmp_path / "notes.txt").write_text("precious")
    sqlite3.connect(tmp_path / "other.db").executescript("CREATE TABLE t (x)").connection.close()
    for path in list(tmp_path.iterdir()):
        before = path.read_bytes()
        for attempt in (open_index, lambda path: build_index([["text"]], path)):
            with pytest.raises(InputError, match="not a corpus index"):
                attempt(path)
        assert path.read_bytes() == before


def test_a_later_format_and_a_cut_file_are_refused(facts, tmp_path):
    data = facts.read_bytes()
    for damaged, message in ((data[:63] + b"\2" + data[64:], "format 2"), (data[:5000], "cannot be read")):
        (tmp_path / "index").write_bytes(damaged)
        with pytest.raises(InputError, match=message):
            open_index(tmp_path / "index")
