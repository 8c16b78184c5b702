import importlib.util
import json
import subprocess
import sys
from collections import Counter

import pytest

from tests.engine.two_nodes import CONCURRENCY
from tests.real.conftest import need
from tests.support.ray_nodes import isolation
from tests.support.shared import ROOT


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    need(importlib.util.find_spec("ray"), "the `ray` extra")
    if not (prefix := isolation()):
        pytest.skip("needs `unshare` and `ip`, and the right to make a network namespace")
    folder = tmp_path_factory.mktemp("ray")
    subprocess.run([*prefix, sys.executable, "-m", "tests.engine.two_nodes", folder], cwd=ROOT, check=True, timeout=400)
    return json.loads((folder / "found.json").read_text())


def test_two_nodes_give_the_local_scores_though_one_is_killed_half_way(found):
    assert found["ray"]["nodes"] == 2
    assert found["ray"]["complete"] and found["ray"]["scores"] == found["local"]["scores"]


def test_only_calls_in_flight_are_paid_twice(found):
    local, ray = (Counter(found[name]["requests"]) for name in ("local", "ray"))
    assert ray.keys() == local.keys()
    assert (ray - local).total() <= CONCURRENCY


def test_the_nodes_share_the_providers_limit(found):
    assert 1 < found["ray"]["most"] <= CONCURRENCY


def test_a_run_from_the_cluster_resumes_locally_with_no_call(found):
    assert found["resumed"]["scores"] == found["local"]["scores"] and not found["resumed"]["requests"]


def test_the_budget_stops_a_run_on_the_cluster(found):
    assert not found["poor"]["complete"] and 1 < len(found["poor"]["requests"]) < len(found["local"]["requests"])
