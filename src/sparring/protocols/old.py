"""The protocols that are not yet declared with `Protocol`."""

import pkgutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Generic

from sparring.engine.config import Job, Settings, Sources
from sparring.engine.run import Run
from sparring.errors import Missing
from sparring.protocols.base import Protocol
from sparring.results.metrics import Rate


class OldProtocol(Generic[Settings, Sources]):
    settings: type[Settings]
    sources: type[Sources]
    folder: ClassVar[Path]
    anchor: ClassVar[Any]
    metric: ClassVar[str] = "score"
    rules: ClassVar[int] = 1
    restated: ClassVar[tuple[str, ...]] = ()
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    formats: ClassVar[tuple[str, ...]] = ()
    writes: ClassVar[tuple[str, ...]] = ()
    paths: ClassVar[tuple[str, ...]] = ()
    driver_only: ClassVar[tuple[type, ...]] = ()

    def declared(self: Any, name: str) -> Protocol[Any, Any]:
        async def run(run: Run, job: Job[Any, Any]) -> None:
            if not await self.play(run, job):
                raise Missing("some work")

        def on_results(method: str) -> dict[str, Any]:
            found = getattr(self, method, None)
            return {method: lambda results, *more: found(results.journal, results.job, *more)} if found else {}

        planned = name not in ("author", "synthesize")
        return Protocol(
            old=self,
            name=name,
            settings=self.settings,
            run=run,
            metrics=[Rate(self.metric)],
            decided_by=self.anchor,
            presets=self.presets,
            paths=self.paths,
            private_files=getattr(self, "named_files", None),
            sources=self.sources,
            read_sources=self.read_sources,
            locks=self.locks,
            rules=self.rules,
            restated=self.restated,
            driver_only=self.driver_only,
            calls=self.loads,
            scale=pkgutil.resolve_name(f"sparring.protocols.{name}.scale:SCALE") if planned else None,
            report=lambda results: self.score(results.journal, results.job),
            exports={each: lambda r: self.export(r.journal, r.job, "") for each in self.formats},
            writes=self.writes,
            **{key: getattr(self, key) for key in ("check_resumable", "cautions") if hasattr(self, key)},
            **on_results("cases") | on_results("items") | on_results("verdicts") | on_results("save"),
        )
