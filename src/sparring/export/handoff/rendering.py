"""What both formats are made from: the templates, and a copy of the Sparring that is running."""

import functools
import importlib.metadata
import sys
from pathlib import Path

import sparring
from sparring import files
from sparring.engine.prompts import Prompts, read_templates
from sparring.version import __version__

_PACKAGE = Path(sparring.__file__).parent


def render(template: str, /, **values: object) -> str:
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return _templates().render(template, python=python, version=__version__, **values)


def write_rendered(path: Path, template: str, /, **values: object) -> None:
    """A file that starts with `#!` is made executable."""
    files.write_text(path, text := render(template, **values) + "\n")
    if text.startswith("#!"):
        path.chmod(0o755)


def own_files() -> dict[str, Path]:
    """Each file of the package, by its name in a copy. An export carries them, so that its marking never changes."""
    found = (path for path in sorted(_PACKAGE.rglob("*")) if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(_PACKAGE.parent).as_posix(): path for path in found}


def requirements() -> list[str]:
    """What that copy needs, with the `wasm` extra, since a container's kernel may lack the other sandbox."""
    checkout = _PACKAGE.parent.with_name("pyproject.toml")  # what was recorded at its install may be out of date
    if checkout.is_file() and (project := files.read_toml(checkout).get("project", {})).get("name") == "sparring":
        return [*project["dependencies"], *project["optional-dependencies"]["wasm"]]
    recorded = (each.removesuffix("; extra == 'wasm'") for each in importlib.metadata.requires("sparring") or ())
    return [each for each in recorded if "extra ==" not in each]


@functools.cache
def _templates() -> Prompts:
    return Prompts(read_templates(Path(__file__).with_name("templates")))
