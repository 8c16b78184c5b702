import importlib.util

import pytest

from tests.real.conftest import need
from tests.support import learners


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a randomly initialised model."""
    for package in ("torch", "transformers", "peft", "accelerate", "reasoning_gym"):
        need(importlib.util.find_spec(package), f"{package}, from the `train` extra")
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield learners.build(tmp_path_factory.mktemp("tiny"))
    torch.set_num_threads(before)
