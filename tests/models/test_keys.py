"""A provider's usual key, and all else that its SDK reads from the environment, goes only to its own address."""

import contextlib

import pytest

from sparring.models.batches import Submission
from sparring.models.faults import Fault
from sparring.models.provider import RunInfo, connect
from sparring.models.spec import ModelSpec
from sparring.models.types import Request
from tests.support.sdks import QUESTION, attempt_of, opened
from tests.support.server import Server, failure

KEYS = {
    "chat": "OPENAI_API_KEY",
    "openai": "OPENAI_API_KEY",
    "anthropic": "ANTHROPIC_API_KEY",
    "google": "GOOGLE_API_KEY",
    "deepseek": "DEEPSEEK_API_KEY",
    "openrouter": "OPENROUTER_API_KEY",
    "ollama": "OLLAMA_API_KEY",
}
ADDRESSES = {
    "chat": "OPENAI_BASE_URL",
    "openai": "OPENAI_BASE_URL",
    "anthropic": "ANTHROPIC_BASE_URL",
    "google": "GOOGLE_GEMINI_BASE_URL",
}
OTHERS = ["GEMINI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY", "ANTHROPIC_AUTH_TOKEN"]
REQUEST = Request("play", QUESTION)


@pytest.fixture(autouse=True)
def canaries(no_real_keys, monkeypatch):
    for name in [*KEYS.values(), *OTHERS, "GATE_KEY"]:
        monkeypatch.setenv(name, f"CANARY-{name}")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Team: CANARY-TEAM\nAuthorization: Bearer CANARY-HEADER\nX-Api-Key: CANARY-HEADER")


class Listener(Server):
    """Turns every request away, and keeps the canaries that came with it."""

    def __init__(self, response=lambda: failure(500)):
        super().__init__(self._answer)
        self.response, self.requests, self.heard = response, 0, set()

    async def _answer(self, request):
        self.requests += 1
        words = " ".join([request.path_qs, *request.headers.values(), (await request.read()).decode()]).split()
        self.heard |= {word.partition("CANARY-")[2] for word in words if "CANARY" in word}
        return self.response()


async def heard(provider, server, **settings):
    """What the server learns from a call, and from each request about a batch."""
    async with opened(f"{provider}/m", server, **settings) as model:
        work = [model.complete(REQUEST)]
        if "batch" in model.settings:
            batches, submission = model.batches(), Submission("label", 1, 0)
            work += [batches.submit(submission, {"a": REQUEST}), batches.find(submission), batches.results("a")]
        for each in work:
            with contextlib.suppress(Fault):
                await each
    assert server.requests == len(work)
    return server.heard


@pytest.mark.parametrize("provider", KEYS)
@pytest.mark.parametrize("named", [None, "GATE_KEY", "usual"])
async def test_another_address_gets_only_the_key_that_is_named(provider, named, monkeypatch):
    named = KEYS[provider] if named == "usual" else named
    with Listener() as server:
        for variable in ADDRESSES.values():
            monkeypatch.setenv(variable, f"{server.origin}/another-owner/v1")
        assert await heard(provider, server, api_key_env=named) == {named} - {None}


@pytest.mark.parametrize("provider", ADDRESSES)
@pytest.mark.parametrize("repeated", [False, True])
async def test_the_providers_own_variable_makes_an_address_its_own(provider, repeated, monkeypatch):
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Team: CANARY-TEAM")
    with Listener() as server:
        monkeypatch.setenv(ADDRESSES[provider], f"{server.origin}/")
        told = await heard(provider, server, base_url=server.url if repeated else None)
    assert KEYS[provider] in told and ("TEAM" in told) == (provider in ("openai", "anthropic"))


@pytest.mark.parametrize("provider", KEYS)
async def test_a_redirect_is_not_followed(provider):
    with Listener() as elsewhere, Listener(lambda: failure(307, headers={"Location": elsewhere.url})) as server:
        await heard(provider, server, api_key_env="GATE_KEY")
    assert elsewhere.requests == 0


@pytest.mark.parametrize(
    ("url", "is_own"),
    [
        ("https://API.deepseek.com:443/beta", True),
        ("http://api.deepseek.com", False),
        ("https://api.deepseek.com:8443", False),
        ("https://api.deepseek.com.example", False),
        ("https://gate.example/api.deepseek.com", False),
    ],
)
def test_which_addresses_are_the_providers_own(url, is_own):
    assert bool(connect("m", ModelSpec("deepseek/m", base_url=url), RunInfo()).key) == is_own


async def test_a_server_that_wants_the_withheld_key_brings_the_remedy():
    assert "api_key_env" in (await attempt_of("openrouter/a/b", failure(401))).reply.detail
