"""What each step of renewal works with."""

from typing import NamedTuple

from sparring.domains.backend import as_json
from sparring.domains.folder import Task, merged
from sparring.domains.toolbox import Toolbox
from sparring.engine.chat import Chat
from sparring.engine.run import Run
from sparring.grading.states import excerpt
from sparring.protocols.tools.inputs import Sources
from sparring.protocols.tools.marking import Reference

JUDGE, WRITE, HARDEN = "tools.sequences", "tools.write", "tools.harden"
CHECK, VERIFY, VERIFY_USER = "tools.check", "tools.verify", "tools.verify_user"
STATE_SHOWN = 24_000  # characters


class Workshop(NamedTuple):
    """`given` holds the domain's sound tasks, and `writes` the tools that were seen to change the state."""

    sources: Sources
    toolbox: Toolbox
    writer: str
    verifier: str
    given: list[Reference]
    writes: set[str]

    def chat(self, run: Run, model: str, stage: str) -> Chat:
        """A conversation with a model that has been told the policy and the tools."""
        system = run.prompt("domain", domain=self.sources.domain, writes=self.writes, as_json=as_json)
        return run.chat(model, stage=stage, system=system)

    def records(self, task: Task) -> str:
        """A task's first state, as a model is shown it. If it is large, the records that the task names come first."""
        return as_json(excerpt(merged(self.sources.domain.db, task.db), STATE_SHOWN, as_json(task)))
