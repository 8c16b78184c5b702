import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from sparring import InputError
from sparring.grading.corpus.building import build_index
from sparring.grading.corpus.grades import Grade, grade_answer
from sparring.grading.corpus.index import open_index
from sparring.grading.corpus.reward import CorpusReward

TRUE, FALSE, BOX = "Marie Curie was born in Warsaw. ", "Marie Curie was born in Lima. ", r"\boxed{Warsaw}"


@pytest.fixture(scope="module")
def reward(facts):
    return CorpusReward(facts)


def one(reward, completion=TRUE + BOX, answer="Warsaw"):
    return reward(prompts=["Where?"], completions=[completion], answer=[answer], completion_ids=[[1]])[0]


@pytest.mark.parametrize(
    ("completion", "expected"),
    [
        (TRUE + BOX, 0.1 + 0.6 + 1),
        (f"<think>{TRUE}</think><answer>warsaw</answer>", 0.1 + 0.6 + 1),
        (BOX, 0.6 + 1),
        (r"With no \boxed command: <answer>Warsaw</answer>", 0.6 + 1),
        (FALSE + BOX, -0.3 + 0.6 + 1),
        (TRUE + FALSE + "It is cold. " + BOX, (0.1 - 0.3) / 2 + 0.6 + 1),
        (FALSE + r"\boxed{Lima}", -0.3 - 0.3 + 1),
        (r"\boxed{I do not know}", -0.3 + 1),
        (r"\boxed{Warsaw or Lima}", -0.3 + 1),
        (TRUE, 0.1 - 0.3 - 1),
        (f"<think>{BOX}", -0.3 - 1),
        (r"\boxed{}", -0.3 - 1),
        ("", -0.3 - 1),
    ],
)
def test_the_published_terms(reward, completion, expected):
    assert one(reward, completion) == pytest.approx(expected)
    assert one(reward, [{"role": "assistant", "content": completion}]) == pytest.approx(expected)


def test_repeating_a_sentence_earns_nothing(reward):
    rewordings = TRUE * 50 + "Warsaw honoured MARIE CURIE. Warsaw is Warsaw. "
    assert one(reward, rewordings + BOX) == one(reward, TRUE + BOX)
    assert one(reward, rewordings + FALSE + BOX) == one(reward, TRUE + FALSE + BOX)


def test_only_the_assistant_is_scored_and_its_reasoning_holds_no_answer(reward):
    tool = {"role": "tool", "content": FALSE + BOX}
    assert one(reward, [tool, {"role": "assistant", "content": None, "reasoning_content": TRUE + BOX}]) == -1.2
    assert one(reward, [tool, {"role": "assistant", "content": [{"type": "text", "text": TRUE + BOX}]}]) == 1.7


def test_answers_may_be_numbers_or_aliases(reward):
    assert one(reward, r"\boxed{1,867}", 1867) == one(reward, BOX, ["Warszawa", "Warsaw"]) == 1.6
    assert one(reward, BOX, np.array(["Warszawa", "Warsaw"])) == 1.6
    with pytest.raises(InputError, match="one length"):
        reward(completions=["a", "b"], answer=["a"])


def test_threads_forks_and_pickles_agree(reward):
    assert one(reward) == one(pickle.loads(pickle.dumps(reward))) == 1.7 and reward.__name__ == "corpus_reward"
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(one, [reward] * 40)) == {1.7}
    fork = multiprocessing.get_context("fork")
    results = fork.SimpleQueue()
    child = fork.Process(target=lambda: results.put(one(reward)))
    child.start()
    child.join()
    assert child.exitcode == 0 and results.get() == 1.7


def test_a_failure_is_none_and_spares_the_rest_of_the_group(facts, caplog):
    def extractor(sentence):
        if "Lima" in sentence:
            raise RuntimeError("out of memory")
        return "Marie Curie", "Warsaw"

    answers = ["Warsaw", "Warsaw", None, float("nan")]
    rewards = CorpusReward(facts, extractor=extractor)(completions=[BOX, FALSE + BOX, BOX, BOX], answer=answers)
    assert rewards == [1.7, None, None, None] and "out of memory" in caplog.text


def test_a_malformed_row_is_none_and_never_a_wrong_answer(reward):
    answers = [{"value": "Warsaw"}, "Warsaw", "Warsaw"]
    assert reward(completions=[BOX, None, BOX], answer=answers) == [None, None, 1.6]


def test_an_extractor_of_triples_is_a_failure_and_not_an_absence_of_pairs(facts, caplog):
    assert one(CorpusReward(facts, extractor=lambda _: ("Marie Curie", "born in", "Warsaw"))) is None
    assert "two strings" in caplog.text


def test_a_lost_or_replaced_index_gives_none(tmp_path):
    path = tmp_path / "index"
    with pytest.raises(InputError, match="No such file"):
        CorpusReward(path)
    build_index([[TRUE]], path)
    reward = CorpusReward(path)
    for damage in (path.unlink, lambda: build_index([[FALSE]], path)):
        damage()
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(one, reward).result() is None
        assert one(pickle.loads(pickle.dumps(reward))) is None


def test_the_module_imports_nothing_heavy():
    code = "import sys, sparring.grading.corpus.reward; sys.exit(bool({'numpy', 'scipy', 'rich'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("question", "answer", "grade"),
    [
        ("In which city was Marie Curie born?", "Warsaw", Grade("Marie Curie", "Warsaw", 20, 0.1)),
        ("Name the capital of Peru.", "Salzburg.", Grade("Peru", "Salzburg", 0, -0.3)),
        ("Which river flows through Egypt?", "the Nile", Grade("Egypt", "Nile", 19, 0.0)),
        ("When was Mozart born?", "27 January 1756", Grade("Mozart", "1756", 0, -0.3)),
        ("Is Lima in Peru?", "Yes", Grade()),
        ("Compute 17 * 23.", "391", Grade()),
        ("State Euler's identity.", r"e^{i\pi} = -1", Grade()),
    ],
)
def test_a_second_opinion_on_an_answer(facts, question, answer, grade):
    with open_index(facts) as index:
        assert grade_answer(index, question, answer) == grade
