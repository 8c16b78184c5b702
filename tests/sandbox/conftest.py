from collections.abc import AsyncIterator

import pytest

from sparring.sandbox import Sandbox


@pytest.fixture(params=["linux", "wasm"])
def backend(request: pytest.FixtureRequest) -> str:
    return request.param


@pytest.fixture
async def box(backend: str) -> AsyncIterator[Sandbox]:
    async with Sandbox(backend) as sandbox:
        yield sandbox
