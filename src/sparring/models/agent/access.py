"""What a client takes from the user's account in order to reach its model: variables, login files and settings."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from sparring.models.agent.client import Client
from sparring.models.agent.home import LOCATING_VARIABLES, Home, LoginFiles, settings_for_agent, tokens_in
from sparring.models.agent.workspaces import Workspace
from sparring.models.provider import RunInfo
from sparring.models.secrets import Secrets
from sparring.models.spec import ModelSpec
from sparring.models.variables import BASIC, any_of, chosen_variables, named_variables, secret_values

_TEMPORARY = ("TMPDIR", "TEMP", "TMP", "CLAUDE_CODE_TMPDIR")
_RENEWAL_CHECK_SECONDS = 0.25


class Access:
    """What one client is given, and the secrets in it. `model` is the name that the client knows the model by.

    A confined agent gets a home folder in its workspace. An unconfined one keeps the user's, since a login may be
    in the system's keychain, which is tied to that folder.
    """

    def __init__(self, client: Client, model: str, spec: ModelSpec, run_info: RunInfo) -> None:
        named, confined = named_variables(spec, run_info), not spec.unconfined
        self._client, self._confined = client, confined
        settings = Home().read(client.settings)
        logins = client.logins(model, "\n".join(settings.values()))
        wanted = [*BASIC, *(pattern for login in logins for pattern in login.variables)]
        chosen = chosen_variables([*wanted, *LOCATING_VARIABLES], named)
        replaced = {*_TEMPORARY, *(LOCATING_VARIABLES if confined else ())}
        self.passed = {name: value for name, value in chosen.items() if name not in replaced}
        self.login_files = LoginFiles([path for login in logins for path in login.files])
        self._settings = {path: settings_for_agent(path, text, any_of(wanted)) for path, text in settings.items()}
        self._secret_values = secret_values(named) | spec.secrets() | tokens_in(settings.values())

    def secrets(self) -> Secrets:
        """All that the agent could have read so far. A login's tokens change during a run."""
        self._secret_values |= tokens_in(self.login_files.read().values())
        return Secrets(self._secret_values)

    def home(self, workspace: Workspace) -> Home:
        return Home(workspace.home if self._confined else None)

    def variables(self, workspace: Workspace) -> dict[str, str]:
        places = {
            **dict.fromkeys(("PWD", "OLDPWD"), workspace.work),  # some clients take their folder from PWD
            **dict.fromkeys(_TEMPORARY, workspace.scratch),
            **({"HOME": workspace.home} if self._confined else {}),
        }
        return {**self._client.variables, **self.passed, **{name: str(path) for name, path in places.items()}}

    def prepare(self, workspace: Workspace) -> None:
        """Put the client's files into a new workspace."""
        files = {workspace.work / path: text for path, text in self._client.work_files.items()}
        if self._confined:
            files |= {workspace.home / path: text for path, text in self._settings.items()}
            self.login_files.link(workspace.home)
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")

    @contextlib.asynccontextmanager
    async def keeping_login(self, workspace: Workspace) -> AsyncIterator[None]:
        """While a client runs, pass a login that it renews on to the user, and so to the clients that run beside it."""

        async def watch() -> None:
            while True:
                await asyncio.sleep(_RENEWAL_CHECK_SECONDS)
                self.login_files.keep_renewed(workspace.home)

        self.secrets()  # to remember the tokens that are about to be replaced
        watching = asyncio.create_task(watch())
        try:
            yield
        finally:
            watching.cancel()
            self.login_files.keep_renewed(workspace.home)
