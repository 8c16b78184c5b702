import pytest

import sparring
from tests.support.shared import ROOT


def test_a_folder_of_modules_stands_in_the_way_of_a_pipeline_alone(tmp_path, no_page):
    (tmp_path / "modules").mkdir()
    table = {"folder": ROOT / "examples/pipeline-spans"}
    with pytest.raises(sparring.InputError, match="'modules' would be overwritten"):
        sparring.run("pipeline", {"pipeline": table}, models=["baseline/reference"], out=tmp_path)
    table = {"matchups": 1, "rounds": 1}
    assert sparring.run(
        "probe", {"probe": table}, models=["baseline/reach-5", "baseline/reach-6"], out=tmp_path
    ).complete
