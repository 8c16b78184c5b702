"""The small model of these tests. `python tests/real/prepare.py` fetches it."""

import contextlib
import importlib.util
import os
import shutil
import socket
import subprocess
import time
import urllib.request

import pytest

from tests.real import prepare
from tests.real.tool_calls import TOOLS_TEMPLATE


def need(found, what):
    """Where these tests are meant to run, a silent skip would pass for a success."""
    if not found:
        (pytest.fail if os.environ.get("SPARRING_REQUIRE_REAL") == "1" else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session")
def weights():
    """The model's folder."""
    for package in ("torch", "transformers", "peft"):
        need(importlib.util.find_spec(package), f"{package}, from the `local` extra")
    need(prepare.FOLDER.exists(), "the model that tests/real/prepare.py downloads")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        yield prepare.FOLDER


@pytest.fixture(scope="module")
def llama_server(tmp_path_factory):
    """The base URL of a llama-server that holds the model, with a context of 4,096 tokens for each of four calls."""
    with _llama(tmp_path_factory.mktemp("llama")) as url:
        yield url


@pytest.fixture(scope="module")
def llama_server_with_tools(tmp_path_factory):
    """The same with a chat template that has tools, which the model's own lacks."""
    with _llama(tmp_path_factory.mktemp("llama"), "--chat-template-file", TOOLS_TEMPLATE) as url:
        yield url


@contextlib.contextmanager
def _llama(folder, *arguments):
    program, port = _program("llama-server"), _spare_port()
    command = [program, "--model", prepare.GGUF, "--alias", "smol", "--host", "127.0.0.1", "--port", port, "--offline"]
    # conda-forge's build has no half-precision instructions, and is five times slower with the default cache.
    command += ["--ctx-size", "16384", "--parallel", "4", "--cache-type-k", "q8_0", "--cache-type-v", "q8_0"]
    # Threads that spin while they wait for each other crawl on a busy machine.
    variables = os.environ | {"OMP_WAIT_POLICY": "passive"}
    with _serving([*command, *arguments], variables, f"http://127.0.0.1:{port}/health", folder):
        yield f"http://127.0.0.1:{port}/v1"


@pytest.fixture(scope="module")
def ollama_server(tmp_path_factory):
    """The base URL of an Ollama of the tests' own, which holds the model and has its cloud features off."""
    program, port, home = _program("ollama"), _spare_port(), tmp_path_factory.mktemp("ollama")
    variables = {"HOME": home, "PATH": os.environ["PATH"], "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
    (home / "Modelfile").write_text(f'FROM "{prepare.GGUF}"\n', encoding="utf-8")
    with _serving([program, "serve"], variables, f"http://127.0.0.1:{port}/", home):
        subprocess.run([program, "create", "smol"], env=variables, cwd=home, check=True, timeout=120)
        yield f"http://127.0.0.1:{port}"


def _program(name):
    need(found := shutil.which(name), f"{name} on PATH")
    need(prepare.GGUF.exists(), "the GGUF file that tests/real/prepare.py makes")
    return found


def _spare_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return str(spare.getsockname()[1])


@contextlib.contextmanager
def _serving(command, variables, health_url, folder):
    log, deadline = folder / "server.log", time.monotonic() + 120
    with log.open("wb") as output, subprocess.Popen(command, env=variables, stdout=output, stderr=output) as server:
        try:
            while not _answers(health_url):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text("utf-8", "replace")[-2000:]
                time.sleep(0.1)
            yield
        finally:
            server.terminate()  # lets Ollama end its own child


def _answers(url):
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=5):
            return True
    except OSError:
        return False
