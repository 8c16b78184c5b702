from collections.abc import AsyncIterator

import pytest

from sparring.sandbox import Sandbox
from sparring.sandbox.linux import Helper


@pytest.fixture(autouse=True)
def own_helper(monkeypatch: pytest.MonkeyPatch) -> None:
    """Other tests pass their helper process on."""
    monkeypatch.setattr("sparring.sandbox.linux.Helper", Helper)


@pytest.fixture(params=["linux", "wasm"])
def backend(request: pytest.FixtureRequest) -> str:
    return request.param


@pytest.fixture
async def box(backend: str) -> AsyncIterator[Sandbox]:
    async with Sandbox(backend) as sandbox:
        yield sandbox
