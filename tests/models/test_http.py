"""An endpoint, against a server that sends exactly the bytes that it is given."""

import asyncio
import base64
import contextlib
import gzip

import pytest

from sparring.errors import InputError
from sparring.models.faults import Fault
from sparring.models.http import Endpoint

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi"
ZIPPED = gzip.compress(b"hi")


@contextlib.asynccontextmanager
async def serving(response, hangs_up=False):
    """Its address, and the heads of the requests on each connection. Every body must be `{}`."""
    connections = []

    async def serve(reader, writer):
        connections.append(heads := [])
        with contextlib.closing(writer), contextlib.suppress(asyncio.IncompleteReadError):
            while not (heads and hangs_up):
                heads.append((await reader.readuntil(b"\r\n\r\n{}")).decode().split("\r\n"))
                writer.write(response)

    async with await asyncio.start_server(serve, "127.0.0.1") as server:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}", connections


async def post_twice(url):
    endpoint, got = Endpoint(url, "key"), bytearray()

    async def read(chunks):
        async for chunk in chunks:
            got.extend(chunk)

    try:
        for stage in ("first", "second"):
            await endpoint.post({}, stage, read)
    finally:
        await endpoint.close()
    return got


@pytest.mark.parametrize(
    ("response", "hangs_up", "calls"),
    [
        (OK, False, [2]),
        (b"HTTP/1.1 102 Processing\r\n\r\n" + OK, False, [2]),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nh\r\n1\r\ni\r\n0\r\n\r\n", False, [2]),
        (OK.replace(b"2\r\n\r\nhi", b"%d\r\nContent-Encoding: gzip\r\n\r\n%b" % (len(ZIPPED), ZIPPED)), False, [2]),
        (OK.replace(b"OK", b"OK\r\nServer: llama.cpp"), False, [1, 1]),
        (OK.replace(b"OK", b"OK\r\nConnection: close"), False, [1, 1]),
        (b"HTTP/1.0 200 OK\r\n\r\nhi", True, [1, 1]),
    ],
)
async def test_a_body_is_read_and_its_connection_kept_where_it_may_be(response, hangs_up, calls):
    async with serving(response, hangs_up) as (address, connections):
        assert await post_twice(f"http://{address}/v1/chat") == b"hihi"
    assert list(map(len, connections)) == calls
    expected = {"POST /v1/chat HTTP/1.1", f"Host: {address}", "Authorization: Bearer key", "Content-Length: 2"}
    assert expected | {"X-Sparring-Stage: second"} <= set(connections[-1][-1])


@pytest.mark.parametrize("response", [b"", b"SSH-2.0\r\n\r\n", OK[:-1]])
async def test_a_broken_response_may_have_been_billed(response):
    async with serving(response, hangs_up=True) as (address, _):
        with pytest.raises(Fault, match="the connection broke") as raised:
            await post_twice(f"http://{address}/")
    assert (raised.value.kind, raised.value.billed) == ("transient", True)


async def test_a_proxy_is_given_the_whole_address_and_its_password(monkeypatch):
    async with serving(OK) as (address, connections):
        monkeypatch.setattr("urllib.request.getproxies", lambda: {"http": f"http://ash:word@{address}"})
        monkeypatch.setattr("urllib.request.proxy_bypass", lambda host: False)
        assert await post_twice("http://model.invalid/v1") == b"hihi"
    password = f"Proxy-Authorization: Basic {base64.b64encode(b'ash:word').decode()}"
    assert {"POST http://model.invalid/v1 HTTP/1.1", password} <= set(connections[-1][-1])


async def test_a_proxy_that_refuses_a_tunnel_costs_nothing_and_learns_no_key(monkeypatch):
    heads = []

    async def refuse(reader, writer):
        with contextlib.closing(writer):
            heads.append(await reader.readuntil(b"\r\n\r\n"))
            writer.write(b"HTTP/1.1 407 Who are you\r\nContent-Length: 0\r\n\r\n")

    async with await asyncio.start_server(refuse, "127.0.0.1") as server:
        address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        monkeypatch.setattr("urllib.request.proxy_bypass", lambda host: False)
        for proxy in (f"http://{address}", f"http://ash:hush@{address}"):
            monkeypatch.setattr("urllib.request.getproxies", {"https": proxy}.copy)
            async with contextlib.AsyncExitStack() as stack:
                endpoint = Endpoint("https://model.invalid/v1", "the-key")
                stack.push_async_callback(endpoint.close)
                assert await endpoint.look_up("https://model.invalid/props") == {}
                with pytest.raises(Fault, match="407") as raised:
                    await endpoint.post({}, "first", pytest.fail)
            assert (raised.value.kind, raised.value.billed) == ("unreachable", False)
            assert "hush" not in raised.value.detail
    assert len(heads) == 4 and not any(b"the-key" in head for head in heads)


@pytest.mark.parametrize(
    ("response", "error"), [(OK.replace(b"200", b"413"), Fault), (OK[:-1], asyncio.CancelledError)]
)
async def test_a_call_that_is_refused_or_given_up_leaves_no_connection_to_the_next(response, error):
    async def give_up(chunks):
        raise asyncio.CancelledError

    async with serving(response) as (address, connections):
        endpoint = Endpoint(f"http://{address}/", None)
        for _ in range(2):
            with pytest.raises(error):
                await endpoint.post({}, "first", give_up)
        await endpoint.close()
    assert list(map(len, connections)) == [1, 1]


async def test_a_stage_cannot_add_a_header():
    async with serving(OK) as (address, connections):
        endpoint = Endpoint(f"http://{address}/", None)
        with pytest.raises(InputError, match="control character"):
            await endpoint.post({}, "first\r\nHost: other", pytest.fail)
        await endpoint.close()
    assert not any(connections)
