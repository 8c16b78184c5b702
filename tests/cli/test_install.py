"""What a plain install holds on each system, and how commands fare without the rest."""

import json
import os
import shutil
import tomllib

import pytest
from packaging.requirements import Requirement

from tests.support.command import sparring, sparring_json
from tests.support.demos import demo_run
from tests.support.shared import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def requirements(lines, **system):
    """Those that apply on such a system, without their markers."""
    parsed = map(Requirement, lines)
    return {f"{each.name}{each.specifier}" for each in parsed if not each.marker or each.marker.evaluate(system)}


@pytest.mark.parametrize(("system", "machine"), [("darwin", "arm64"), ("darwin", "x86_64"), ("win32", "AMD64")])
def test_other_systems_get_the_wasm_extra_unasked_and_linux_does_not(system, machine):
    there = requirements(PROJECT["dependencies"], sys_platform=system, platform_machine=machine)
    linux = requirements(PROJECT["dependencies"], sys_platform="linux", platform_machine="x86_64")
    assert there - linux == requirements(PROJECT["optional-dependencies"]["wasm"])


@pytest.fixture
def plain(tmp_path):
    """Variables under which Python cannot import what a plain install on Linux lacks."""
    absent = ["componentize_py", "matplotlib", "scipy", "wasmtime"]
    (tmp_path / "sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({absent}))")
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT / "src")])}


def test_figures_are_written_as_svg_with_a_word_on_pdf(plain, tmp_path, tmp_path_factory):
    run = shutil.copytree(demo_run("eval", tmp_path_factory).folder, tmp_path / "run")
    shutil.rmtree(run / "figures")
    reported = sparring("report", run, env=plain)
    exported = sparring("export", run, "--format", "figures", "--out", tmp_path / "out", env=plain)
    for done, folder in ((reported, run / "figures"), (exported, tmp_path / "out")):
        assert done.stderr.count("pip install '.[pdf]'") == 1
        assert {path.suffix for path in folder.glob("[!.]*")} == {".svg"}
    assert not any("pdf" in warning for warning in json.loads((run / "result.json").read_text())["warnings"])


def test_the_wasm_sandbox_names_its_extra_in_one_line(plain, tmp_path):
    done = sparring("demo", "--out", tmp_path / "run", env=plain | {"SPARRING_SANDBOX": "wasm"}, status=2)
    assert "pip install '.[wasm]'" in done.stderr.splitlines()[-1]


def test_doctor_names_the_extras(plain):
    found = {finding["name"]: finding for finding in sparring_json("doctor", env=plain)["findings"]}
    for extra in ("pdf", "wasm"):
        assert found[extra]["status"] == "absent" and f"'.[{extra}]'" in found[extra]["detail"]
