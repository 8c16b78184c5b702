import tomllib

import sparring
from tests.docs import pages


def test_the_provider_plays_once_its_package_is_installed(tmp_path, monkeypatch, no_page):
    shown = {block.language: block.text for block in pages.blocks(pages.read("docs/extending.md"))}
    ((group, entries),) = tomllib.loads(shown["toml"])["project"]["entry-points"].items()
    (tmp_path / "my_package.py").write_text(shown["python"])
    (installed := tmp_path / "my_package-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: my_package\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(f"[{group}]\nparrot = {entries['parrot']}\n")
    monkeypatch.syspath_prepend(tmp_path)

    config = {"models": {"polly": {"model": "parrot/any"}}, "history": {"tiers": [1], "count": 2, "repeats": 1}}
    result = sparring.run("history", config, out=tmp_path / "run")
    assert result.complete
    assert (result["models"]["polly"]["scored"], result["models"]["polly"]["correct"]) == (2, 0)
