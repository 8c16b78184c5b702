"""Which parts of a model's settings are secrets. All of these are made up."""

import json
import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.models.secret_finding import HIDDEN, restored
from sparring.models.secrets import Secrets
from sparring.models.spec import ModelSpec

PLAIN = "open-sesame-17"  # nothing but its place shows this to be a secret


def spec(setting):
    key = {dict: "options", list: "command", str: "base_url"}[type(setting)]
    return ModelSpec("chat/m", **{key: setting})


def shown(model):
    hidden = model.without_secrets()
    return json.loads(json.dumps(hidden.options or hidden.command or hidden.base_url).replace(HIDDEN, "[key]"))


def filled(template, secret):
    return json.loads(json.dumps(template).replace("[key]", secret))


BY_PLACE = [
    {"api_key": "[key]", "top_k": 20},
    {"extra_headers": {"Authorization": "Bearer [key]", "X-Title": "my app"}},
    {"headers": {"Ocp-Apim-Subscription-Key": "[key]"}},
    {"headers": {"Cookie": "[key]"}},
    {"headers": [["X-Api-Key", "[key]"]]},
    {"headers": [{"name": "X-Auth", "value": "[key]"}]},
    {"extra_body": {"sources": [{"login": {"user": "ann", "clientSecret": "[key]"}}]}},
    {"aws_secret_access_key": "[key]"},
    {"api_keys": ["[key]"]},
    {"api_keys": {"together": "[key]"}},
    {"cookies": {"session": "[key]"}},
    {"auth": {"type": "custom", "user": "ann", "code": "[key]"}},
    {"API_KEY_PROD": "[key]", "secret_key_base": "[key]", "pwd": "[key]"},
    {"callback": "https://example.org/hook?run=1&token=[key]&x=2"},
    {"args": ["--config", 'model_providers.x.experimental_bearer_token="[key]"']},
    {"args": ["--settings", '{"env": {"ANTHROPIC_AUTH_TOKEN": "[key]"}}']},
    ["client", "--api-key", "[key]", "--fast"],
    ["client", "-password", "[key]"],
    ["client", "--token=[key]"],
    ["env", "HF_TOKEN=[key]", "client"],
    ["docker", "run", "--env=DB_PASS=[key]", "image"],
    ["curl", "-H", "Authorization: Bearer [key]", "-u", "ann:[key]"],
    ["curl", "-H", "x-api-key:[key]"],
    ["client", "postgres://ann:[key]@db:5432/x"],
    ["sh", "-c", "API_KEY=[key] client --secret [key] -H 'X-Api-Key: [key]' | tee log"],
    ["python", "-c", "client = Client(api_key='[key]')"],
    "https://ann:[key]@example.org/v1",
    "https://[key]@example.org/v1",
    "https://example.org/v1?key=[key]",
]


@pytest.mark.parametrize("template", BY_PLACE, ids=json.dumps)
@pytest.mark.parametrize("secret", [PLAIN, "hunter2", "swordfish"])
def test_a_secret_is_known_by_where_it_stands(template, secret):
    model = spec(filled(template, secret))
    assert shown(model) == template and model.secrets() == {secret}
    assert model.without_secrets().without_secrets() == model.without_secrets()
    assert model.without_secrets().secrets() == set()
    assert restored(filled(template, HIDDEN), filled(template, secret)) == filled(template, secret)


@pytest.mark.parametrize(
    "secret",
    [
        "sk-proj-made_up-0123456789abcdef",
        "hf_MadeUpMadeUpMadeUpMadeUp",
        "AIzaMadeUp-0123456789_MadeUp0123456789",
        "eyJtYWRlIjoidXAifQ.eyJub3QiOiJyZWFsIn0.bWFkZS11cC1zaWduYXR1cmU",
        "q7Zx0Lp2Vb9KtR4mWc8YhN3d",
    ],
)
@pytest.mark.parametrize("template", [["client", "-x", "[key]"], {"x": ["[key]"]}, "https://example.org/[key]/v1"])
def test_a_secret_is_known_by_its_form(template, secret):
    assert shown(spec(filled(template, secret))) == template


@pytest.mark.parametrize("secret", ["sk-made-up-of-words", "3f2504e0-4f89-11d3-9a0c-0305e82c3301"])
def test_some_forms_are_secrets_only_as_a_whole_argument(secret):
    assert spec(["client", secret]).secrets() == {secret}
    assert spec(["client", f"runs/{secret}.log"]).secrets() == set()


@pytest.mark.parametrize("template", [{"extra_headers": {"X-Gateway": "[key]"}}, ["sshpass", "-p", "[key]", "ssh"]])
def test_an_unknown_header_or_a_short_flag_holds_a_secret_unless_it_is_a_word_or_a_number(template):
    assert shown(spec(filled(template, PLAIN))) == template
    assert [spec(filled(template, value)).secrets() for value in ("evaluation", "8080")] == [set(), set()]


def test_the_working_folder_is_no_password(monkeypatch):
    monkeypatch.setenv("PWD", "/home/ann/work-2")
    assert spec(["client", "/home/ann/work-2/model"]).secrets() == set()


def test_most_random_keys_are_known_by_their_form():
    rng = random.Random(0)
    keys = ["".join(rng.choices(string.ascii_letters + string.digits, k=32)) for _ in range(500)]
    assert sum(spec(["client", "-x", key]).secrets() == {key} for key in keys) >= 490
    assert shown(spec(["client", "-x", rng.randbytes(16).hex()])) == ["client", "-x", "[key]"]


def test_a_secret_is_known_from_the_environment_and_stays_hidden_without_it(monkeypatch):
    model = spec(["client", "-k", f"ann/{PLAIN}"])
    assert model.secrets() == set()
    with monkeypatch.context() as patch:
        patch.setenv("SERVICE_PASSWORD", PLAIN)
        stored = model.without_secrets()
    assert stored.command == ["client", "-k", f"ann/{HIDDEN}"] and model.without_secrets(stored) == stored


def test_a_secret_is_hidden_wherever_else_it_stands():
    assert shown(spec({"password": PLAIN, "note": f"was {PLAIN}."})) == {"password": "[key]", "note": "was [key]."}
    assert shown(spec({"password": 20240229, "seed": 20240301})) == {"password": "[key]", "seed": 20240301}
    assert shown(spec(["client", "--password=two words"])) == ["client", "--password=[key]"]


@pytest.mark.parametrize(
    "setting",
    [
        {"max_tokens": 1000000, "stop_token_ids": [128001, 128009], "eos_token": "<|im_end|>", "top_k": 20},
        {"prompt_cache_key": "run-17", "thinking": {"type": "enabled", "budget_tokens": 200000}},
        {"revision": "5f3c" * 10, "api_key": "EMPTY", "use_auth_token": True},
        {"metadata": [{"key": "team", "value": "evaluation"}], "extra_headers": {"anthropic-beta": "context-1m-2025"}},
        {"chat_template_kwargs": {"system": "The key: think. Basic arithmetic matters."}},
        ["client", "--max-tokens", "4096", "--token-file", "secret.txt", "--key", "client.pem", "--no-auth", "run"],
        ["client", "--use-token", "--model", "Meta-Llama-3.1-70B-Instruct-Q4_K_M", "Qwen2ForCausalLMWithValueHead"],
        ["sh", "-c", 'client --api-key "$API_KEY" -H "Authorization: Bearer ${TOKEN}"'],
        ["python", "-c", "print(max(rows, key=len)); token = os.environ['A1']; key = rows[0]"],
        ["python", "-u", "tools/get_key.py", "--api-key-env", "MY_KEY", "task-0123456789abcdef01"],
        ["/opt/secret-project/client", "run"],
        ["client", "--api-key-file", "keys", "--secret-name", "gateway"],
        ["client", "/models/hf_Qwen3-8B-Instruct-2507"],
        ["docker", "run", f"image@sha256:{'ab12' * 16}"],
        f"https://gateway.example.org/v1/{'ab12' * 8}/openai",
        "http://127.0.0.1:8000/v1",
    ],
    ids=json.dumps,
)
def test_ordinary_settings_hold_no_secret(setting):
    model = spec(setting)
    assert model.secrets() == set() and model.without_secrets() == model


@given(st.lists(st.text("ak-ey=: \"'/@[]1", max_size=30) | st.sampled_from(["--key", "key=", "://"]), min_size=1))
def test_any_command_keeps_its_shape_and_is_changed_only_for_a_secret(command):
    model = spec(command)
    assert len(shown(model)) == len(command) and (model.secrets() or shown(model) == command)


def test_an_echo_is_known_in_other_spellings_and_an_issued_key_in_any_error():
    secrets = Secrets(["pa/ss+word=1"])
    assert secrets.from_reply(r"pa%2Fss%2Bword%3D1 pa\/ss+word=1") == "[key] [key]"
    said = "bad key sk-made-up-0123456789abcdef."
    assert (secrets.from_error(said), secrets.from_reply(said)) == ("bad key [key].", said)
