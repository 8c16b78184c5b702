import bz2
import gzip
import json
import lzma

import pytest

from sparring import InputError

TEXT = "Dvořák, in Iowa.\nHe liked it."
ROW = json.dumps({"id": 1, "Text": TEXT})
FILES = {
    "plain.txt": TEXT.encode(),
    "bom.md": TEXT.encode("utf-8-sig"),
    "wide.TXT": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "windows.txt": TEXT.replace("ř", "r").encode("cp1252"),
    "deep/er/packed.txt.gz": gzip.compress(TEXT.encode()),
    "rows.jsonl": f"\ufeff{ROW}\r\n\r\n".encode(),
    "rows.jsonl.xz": lzma.compress(ROW.encode(), preset=0),
    "rows.json.gz": gzip.compress(ROW.encode()),
    "array.json": f"[\n{ROW}\n]".encode(),
    "table.csv": f'id;text\n1;"{TEXT}"\n'.encode(),
    "table.tsv.bz2": bz2.compress(f'id\ttext\n1\t"{TEXT}"\n'.encode("utf-8-sig")),
}
UNREADABLE = {
    "binary.txt": (b"\x89PNG\r\n\0\0", "binary.txt: not text"),
    "cut.txt.gz": (gzip.compress(TEXT.encode())[:-12], "cut.txt.gz: Compressed file ended"),
    "torn.jsonl": (b'{"text": "one"}\n{"text": "tw', "torn.jsonl, line 2: not one JSON value"),
    "nested.jsonl": (b'{"text": {"a": 1}}', "line 1: expected an object whose 'text' is a string"),
    "other.jsonl": (b'{"passage": "one"}', "line 1: no column 'text'.*--text-column"),
    "ragged.csv.gz": (gzip.compress(b"id,text\n1,a,b\n"), "line 2: 3 cells"),
    "quote.csv.gz": (gzip.compress(b'id,text\n1,"a\n'), "bad quoting"),
}


def folder_of(tmp_path, files):
    for name, data in files.items():
        (tmp_path / "texts" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "texts" / name).write_bytes(data)
    return tmp_path / "texts"


def count(corpus, index):
    return corpus("score", index, "Dvořák visited Iowa.")["sentences"][0]["count"]


def test_every_kind_of_file_is_read_once_and_the_rest_is_listed(corpus, tmp_path):
    folder = folder_of(tmp_path, FILES | {"photo.png": b"\0", ".git/a.txt": TEXT.encode(), "empty.txt": b""})
    (folder / "deep" / "loop").symlink_to(folder)
    for _ in range(2):  # the second time, the folder holds the index
        built = corpus("index", folder, folder / "plain.txt", "--out", folder / "index")
        assert (built["files"], built["documents"], built["tokens"], built["empty"]) == (12, 11, 66, 1)
        assert [line.split(":")[0] for line in built["skipped"]] == [str(folder / ".git"), str(folder / "photo.png")]
    assert ["windows.txt" in warning for warning in built["warnings"]] == [True]
    assert count(corpus, folder / "index") == 11


@pytest.mark.parametrize("name", UNREADABLE)
def test_what_cannot_be_read_stops_the_build_or_is_listed(corpus, tmp_path, name):
    data, message = UNREADABLE[name]
    arguments = "index", folder_of(tmp_path, {"a.txt": TEXT.encode(), name: data}), "--out", tmp_path / "index"
    with pytest.raises(InputError, match=message) as refused:
        corpus(*arguments)
    assert str(refused.value).count("--skip-unreadable") == 1 and not (tmp_path / "index").exists()
    assert [name in line for line in corpus(*arguments, "--skip-unreadable")["skipped"]] == [True]
    assert count(corpus, tmp_path / "index") == 1


def test_flags_name_the_column_the_encoding_and_the_documents(corpus, tmp_path):
    files = {"a.txt": "Dvořák\nIowa".encode("cp1250"), "b.jsonl": '{"passage": "Dvořák Iowa"}'.encode("cp1250")}
    arguments = "index", folder_of(tmp_path, files), "--out", tmp_path / "index", "--text-column", "passage"
    for flags, expected in ((["--encoding", "cp1250"], 2), (["--encoding", "cp1250", "--lines"], 1)):
        corpus(*arguments, *flags)
        assert count(corpus, tmp_path / "index") == expected
    with pytest.raises(InputError, match="Unknown encoding"):
        corpus(*arguments, "--encoding", "zip")
