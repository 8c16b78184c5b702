"""Reading benchmarks. The rows are model-written, in the shapes that the published sets have."""

import base64
import io
import json

import PIL.Image
import pytest

from sparring import InputError
from sparring.steps.benchmark import Columns, Item, read_benchmark
from sparring.steps.benchmark.cells import is_free_text

TREES = ["cod", "ash", "eel", "owl"]
ARC = [{"text": text, "label": label} for text, label in zip(TREES, "1234", strict=True)]


@pytest.fixture
def read(tmp_path):
    def read(rows, **columns):
        name, text = ("a.csv", rows) if isinstance(rows, str) else ("a.jsonl", "\n".join(map(json.dumps, rows)) + "\n")
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_benchmark(name, tmp_path, Columns(**columns))

    return read


@pytest.mark.parametrize(
    ("row", "gold"),
    [
        ({"question": "Q?", "answer": "Twice 9 is <<2*9=18>>18.\n#### 1,800"}, "1,800"),
        ({"problem": "Q?", "level": "Level 1", "solution": r"So $\boxed{\frac{1}{2}}$."}, r"\frac{1}{2}"),
        ({"problem": "Q?", "solution": r"It is $\boxed 9$."}, "9"),
        ({"ID": "I-1", "Problem": "Q?", "question": "Q?", "Solution": r"\boxed{1}", "Answer": "033"}, "033"),
        ({"input": [{"role": "user", "content": "Q?"}], "ideal": 7}, "7"),
        ({"messages": [{"role": "user", "content": "Q?"}, {"role": "assistant", "content": "7"}], "gold": 7}, "7"),
        ({"input": "Q?", "target": 0}, "0"),
    ],
)
def test_a_value_is_taken_from_its_usual_place(read, row, gold):
    item, _ = read([row, row]).items
    assert (item.question, item.answer, item.free_text, item.choices) == ("Q?", gold, False, ())


@pytest.mark.parametrize(
    "rows",
    [
        [{"question": "Q?", "subject": "trees", "choices": TREES, "answer": 1}],
        [{"question_id": 7, "question": "Q?", "options": TREES, "answer": "B", "answer_index": 1, "cot_content": ""}],
        [{"question": {"stem": "Q?", "choices": ARC}, "answerKey": "2"}],
        [{"question": "Q?", "choices": {"text": TREES, "label": list("ABCD")}, "answerKey": "B"}],
        [{"question": "Q?", "choices": dict(zip("ABCD", TREES, strict=True)), "answer": "B. ash"}],
        [{"question": "Q?", "choices": ["A) cod", "B) ash", "C) eel", "D) owl"], "answer": "(b)"}],
        [{"question": "Q?", "choices": ["(A)cod", "(B)ash", "(C)eel", "(D)owl"], "answer": "It grows.\n#### B"}],
        [{"question": "Q?", "choices": [{"key": c["label"], "value": c["text"]} for c in ARC], "answer": 2}],
        "Q?,cod,ash,eel,owl,B\n",
        "question,Option 1,Option 2,Option 3,Option 4,answer\nQ?,cod,ash,eel,owl,Option 2\n",
        'question,choices,answer\nQ?,"[cod, ash, eel, owl]",B\n',
        "question,choices,answer\nQ?,\"('cod', 'ash', 'eel', 'owl')\",B\n",
        'question,options,correct\nQ?,"a ) cod , b ) ash , c ) eel , d ) owl",b\n',
        "Question,A,B,C,D,E,Answer\nQ?,cod,ash,eel,owl,,B\n",
        "question,option_1,option_2,option_3,option_4,correct\nQ?,cod,ash,eel,owl,Ash\n",
        "Question,Correct Answer,Incorrect Answer 1,Incorrect Answer 2,Incorrect Answer 3\nQ?,ash,cod,eel,owl\n",
        "question,choices,answer\nQ?,['cod' 'ash' 'eel' 'owl'],B\n",
        "question,choices,answer\nQ?,cod|ash|eel|owl,ash\n",
        "question,choices,answer\nQ?,A. cod B. ash C. eel D. owl,B\n",
        "question,choices,answerKey\nQ?,\"{'text': array(['cod', 'ash', 'eel', 'owl'], dtype=object), "
        "'label': array(['A', 'B', 'C', 'D'], dtype='<U1')}\",B\n",
    ],
)
def test_choices_are_read_however_they_are_saved(read, rows):
    (item,) = read(rows).items
    assert (item.question, item.answer, sorted(item.choices), item.free_text) == ("Q?", "ash", sorted(TREES), False)


def test_an_index_is_read_only_where_the_rows_leave_no_doubt(read):
    def golds(*answers, choices=TREES, **columns):
        rows = [{"question": f"Q{n}?", "choices": choices, "answer": n} for n in answers]
        return [item.answer for item in read(rows, **columns).items]

    assert golds(0, 1) == golds(1, 2, answer_format="from-1") == ["cod", "ash"]
    assert golds(1, 4) == ["cod", "owl"]
    with pytest.raises(InputError, match=r"line 1: .*'ash' or 'cod'.*--answer-format from-0.*--answer-format from-1"):
        golds(1, 2)
    with pytest.raises(InputError, match="--answer-format text"):
        golds(0, 1, choices=["1", "0"])
    with pytest.raises(InputError, match="line 3: answer '4' is none of the choices"):
        golds(0, 1, 4)


def test_what_was_assumed_or_left_unread_is_said(read):
    mmlu = read([{"question": "Q?", "subject": "trees", "choices": TREES, "answer": 1}])
    assert mmlu.columns["answer_format"] == "from-0" and "--answer-format" in mmlu.warnings[0]
    assert "--choices 'pool'" in read([{"question": "Q?", "pool": TREES, "answer": 2}]).warnings[0]
    assert "no choices were found" in read("question,first,second,answer\nQ?,cod,ash,B\n").warnings[0]
    assert not read("question,topic,answer\nQ? (A) cod (B) ash,trees,B\n").warnings


def test_nothing_of_an_item_is_lost(read):
    rows = [
        {
            "context": {"price": 3, "text": "Tea"},
            "question": "Q?",
            "choices": ["(a) and (b)", "(b) only"],
            "answer": "A",
        },
        {"context": [1, 2], "question": "R?", "choices": ["ash"], "answer": "A"},
    ]
    assert [(item.context, item.choices) for item in read(rows).items] == [
        ('{"price": 3, "text": "Tea"}', ("(a) and (b)", "(b) only")),
        ("[1, 2]", ("ash",)),
    ]


def test_rival_columns_name_the_flag(read):
    rows = "question,prompt,answer,target\nWhere?,Say.,1,2\n"
    with pytest.raises(InputError, match=r"'question' or in 'prompt'.*--question"):
        read(rows)
    with pytest.raises(InputError, match=r"'answer' or in 'target'.*--answer"):
        read(rows, context="prompt")
    (item,) = read(rows, question="prompt", context="question", answer="target").items
    assert (item.context, item.question, item.answer) == ("Where?", "Say.", "2")


@pytest.mark.parametrize(
    ("rows", "columns", "message"),
    [
        ("frage,antwort\nWo?,1\n", {}, "no column 'question' or 'answer'.*--question, --answer"),
        ([{"question": "Q?", "answers": TREES, "correct": 2}], {}, "'answers' or in 'correct'.*--answer"),
        ("question,answer\nQ?,1\n", {"split": "test"}, "--split are for hf:"),
        ("question,answer\nQ?,1\n", {"by": ["topik"]}, "--by: there is no column 'topik'"),
        ("question,answer,id\nQ?,,a\nR?,2,b\n", {}, "row 2: 'answer' is empty"),
        ("question,answer,choices\nQ?,A,cod ash\n", {}, "gives 1 choice"),
        ("question,answer,image\nQ?,1,gone.png\n", {}, "row 2: The image .*gone.png.* cannot be read"),
        ([{"question": "Q?", "choices": TREES, "answer": ["A", "B"]}], {}, "names several choices"),
    ],
)
def test_a_fault_is_placed(read, rows, columns, message):
    with pytest.raises(InputError, match=message):
        read(rows, **columns)


def test_ids_slices_and_aliases(read):
    rows = "metadata,problem,answer,aliases,uid,model,note\n" + "".join(
        f"\"{{'topic': 'Art', 'urls': ['x']}}\",Q{n}?,Ann Lee,Lee | A. Lee,00{n},m{n % 2},n{n}\n" for n in range(4)
    )
    first = read(rows).items[0]
    assert (first.name, first.aliases, first.free_text) == ("000", ("Lee", "A. Lee"), True)
    assert first.tags == {"topic": "Art", "model column": "m0"}
    assert [first.accepts(given) for given in ("ann lee", "Lee", "Ann")] == [True, True, False]
    assert read(rows, by=["Note"]).items[0].tags == {"note": "n0"}
    (item,) = read([{"question": "Q?", "answers": {"text": ["Oslo", "in Oslo"], "answer_start": [3, 0]}}]).items
    assert (item.name, item.answer, item.aliases) == ("1", "Oslo", ("in Oslo",))


def test_only_words_may_need_a_judge():
    assert not any(map(is_free_text, ["18", "-1.5", "3/4", "x^2 + 1", "sqrt(2)", r"\text{even}", "Yes", "B", "(1, 2)"]))
    assert all(map(is_free_text, ["Paris", "UK", "H2O", "北京", "3 March 1999", "1999-03-03", "120,000 euros"]))


def test_choices_are_shuffled_unless_one_refers_to_the_others():
    item = Item("Q?", "ash", choices=tuple(TREES))
    assert {item.posed(seed).answer for seed in range(40)} == set("ABCD")
    assert item.posed(None).question == "Q?\n\nA. cod\nB. ash\nC. eel\nD. owl"
    meant = [item.meant(given, None) for given in ("B", "(b)", "ash", "B. ash", "B. cod", "A or B", "E")]
    assert meant == ["ash"] * 4 + [None] * 3
    for last in ("None of the above.", "Both A and B", "(a) or (c)"):
        fixed = Item("Q?", "ash", choices=(*TREES, last))
        assert {tuple(fixed.lettered(seed).values()) for seed in range(9)} == {fixed.choices}
    for lettered in (
        Item("A. cod B. ash", "ash", choices=("cod", "ash")),
        Item("Which arrow?", "B", choices=("A", "B")),
    ):
        assert {lettered.posed(seed).answer for seed in range(20)} == {"B"}


def test_a_folder_is_one_benchmark(tmp_path):
    for name in ("fish", "trees"):
        (tmp_path / f"{name}.csv").write_text(f"{name}?,cod,ash,eel,owl,A\nAgain?,cod,ash,eel,owl,B\n")
    found = read_benchmark(".", tmp_path)
    assert [item.name for item in found.items] == ["fish.csv:1", "fish.csv:2", "trees.csv:1", "trees.csv:2"]
    assert "Repeated questions: 1, such as items fish.csv:2 and trees.csv:2" in found.warnings[0]


def test_an_image_in_the_table_is_kept_in_the_cache(read, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    PIL.Image.new("RGB", (4, 4), "red").save(png := io.BytesIO(), "PNG")
    address = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    (item,) = read([{"question": "Q?", "answer": "red", "image": address}]).items
    (kept,) = (tmp_path / "cache/sparring/images").iterdir()
    assert [picture.path for picture in item.images] == [str(kept)] and kept.read_bytes() == png.getvalue()


def test_a_hugging_face_data_set(tmp_path, monkeypatch):
    """The real library, on a local repository."""
    datasets = pytest.importorskip("datasets")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    rows = datasets.Dataset.from_list([{"question": "Q?", "choices": TREES, "answer": 1}])
    rows.cast_column("answer", datasets.ClassLabel(names=list("ABCD"))).to_parquet("owner/set/test.parquet")
    files = [{"split": split, "path": "test.parquet"} for split in ("train", "test")]
    card = {"configs": [{"config_name": name, "data_files": files} for name in ("main", "other")]}
    (tmp_path / "owner/set/README.md").write_text(f"---\n{json.dumps(card)}\n---\n")
    found = read_benchmark("hf:owner/set", tmp_path)
    assert [item.answer for item in found.items] == ["ash"] and found.columns["split"] == "test"
    with pytest.raises(InputError, match="--split: it has no 'dev'"):
        read_benchmark("hf:owner/set", tmp_path, Columns(subset="other", split="dev"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "question,answer\r\n" + "".join(f'"Café\r\nnumber {n}?",{n}\r\n' for n in range(40)) + "Total,\r\n",
        "".join(f'{{"question": "Café {n}?", "answer": {n}.50, "x": NaN}}\n\n' for n in range(40)) + '{"question": "Cu',
        "".join(f'{{"question": "Café {n}?", "answer": "{n * (n != 33) or ""}"}}\n' for n in range(1, 40)),
        json.dumps([{"question": f"Café {n}?", "answer": n} for n in range(40)], indent=1),
    ],
    ids=["a total", "cut off", "no answer", "one document"],
)
def test_a_file_is_read_in_blocks_as_it_is_whole(tmp_path, monkeypatch, text, encoding):
    def outcome():
        try:
            found = read_benchmark("a.txt", tmp_path)
        except InputError as error:
            assert "line 33: 'answer' is empty" in str(error)
            return str(error)
        assert len(found.items) == 40
        return list(found.items), found.warnings

    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    whole = outcome()
    monkeypatch.setattr("sparring.tables.reading._BLOCK_BYTES", 30)
    assert outcome() == whole


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_large_file_of_mmlu_needs_no_header(tmp_path, encoding):
    rows = "".join(f'"Well, {"long " * 5000}{n}?",ash,cod,elm,oak,B\r\n' for n in range(180))
    (tmp_path / "a.csv").write_bytes(rows.encode(encoding))
    assert [item.answer for item in read_benchmark("a.csv", tmp_path).items] == ["cod"] * 180
