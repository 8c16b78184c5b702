"""Writes a published export as a pack."""

import json
from pathlib import Path

import msgspec
from msgspec.structs import replace

from sparring import files
from sparring.export.importing.fitting import speaks_of_boxes, wants_box, with_one_class
from sparring.export.importing.manifest import read_export
from sparring.outputs import many_files
from sparring.play.environment import write_environment
from sparring.sandbox import Sandbox, SandboxError


class Imported(msgspec.Struct):
    """`problem` says why it did not run in the sandbox. Then `boxed` is only a guess."""

    name: str
    author: str
    domain: str
    boxed: bool
    problem: str | None


async def import_pack(folder: Path, out: Path) -> tuple[list[Imported], list[str]]:
    """What was written, and warnings. The whole export is validated before any of its code runs."""
    rows, imported, warnings = read_export(folder), [], []
    async with Sandbox() as box:
        with many_files(out, "import") as pack:
            for published, class_name, metadata, verified in rows:
                environment, problem = replace(published, source=with_one_class(published.source, class_name)), None
                try:
                    boxed = await wants_box(box, environment)
                except SandboxError as error:
                    boxed, problem = speaks_of_boxes(environment.source), str(error)
                    warnings.append(f"{environment.name} does not run in the sandbox: {problem}")
                if not verified:
                    warnings.append(f"{environment.name} has no source_sha256, so its source was not checked.")
                write_environment(pack / environment.name, replace(environment, boxed=boxed))
                if metadata:
                    files.write_text(pack / environment.name / "metadata.json", json.dumps(metadata, indent=2) + "\n")
                imported.append(Imported(environment.name, environment.author, environment.domain, boxed, problem))
    return imported, warnings
