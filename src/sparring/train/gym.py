"""Held-out questions from reasoning-gym, marked by our own comparison.

Its scorers are never called: they give credit to an answer that contains the right one, and some `eval` it.
"""

from sparring.errors import InputError, suggestion
from sparring.grading import extract
from sparring.grading.values import same
from sparring.plugins import require_extra
from sparring.text import derive_seed

_DRAWS_A_QUESTION = 10
# The stored answer is only one of several right ones, or the right ones can be told only by running them.
_NO_ONE_ANSWER = frozenset(
    {"boxnet", "codeio", "composite", "countdown", "cryptarithm", "graph_color", "group_anagrams", "jugs"}
    | {"intermediate_integration", "simple_integration", "polynomial_multiplication", "polynomial_equations"}
    | {"kakurasu", "knight_swap", "knights_knaves", "n_queens", "palindrome_generation", "palindrome_partitioning"}
    | {"propositional_logic", "puzzle24", "quantum_lock", "rubiks_cube", "rush_hour", "shortest_path", "sokoban"}
    | {"survo", "tower_of_hanoi", "word_ladder"}
)


def draw(name: str, count: int, seed: int, taught: str = "") -> list[tuple[str, str]]:
    """Distinct questions with their answers: `count`, or fewer if the task has few. None occurs in `taught`."""
    require_extra("train", "this suite", "reasoning_gym")
    from reasoning_gym.factory import DATASETS, create_dataset

    if name not in DATASETS:
        raise InputError(f"there is no task '{name}'. {suggestion(name, DATASETS.keys() - _NO_ONE_ANSWER)}")
    refusal = InputError(f"'{name}' has no single answer that can be compared by value. Choose another task.")
    if name in _NO_ONE_ANSWER:
        raise refusal
    # Its item i comes from seed + i, so seeds 1 and 2 would share all but one. Derived seeds lie far apart.
    dataset = create_dataset(name, seed=derive_seed("gym", name, seed) % 2**31, size=count * _DRAWS_A_QUESTION)
    found: dict[str, str] = {}
    for item in dataset:
        question, answer = item["question"], item["answer"]
        if not isinstance(answer, str) or not same(extract.boxed(extract.box(answer)) or "", answer, question=question):
            raise refusal
        if question.strip() not in taught:
            found[question] = answer
        if len(found) == count:
            break
    if not found:
        raise InputError(f"train.conversations holds every question drawn from '{name}', so none is held out.")
    return list(found.items())
