import pytest

import sparring
from tests.real.episodes import check_episode, check_overflow, play
from tests.real.tool_calls import check_rejected
from tests.support.tool_use import picture

pytestmark = pytest.mark.real_model


@pytest.fixture
def model(ollama_server, no_page):
    return {"model": "ollama/smol", "base_url": ollama_server, "options": {"num_thread": 1}}


def test_an_episode_of_several_turns(model, tmp_path):
    assert check_episode(model, tmp_path)["cost"]["total"] == 0


def test_a_prompt_that_overflows_the_context_is_too_long(model, tmp_path):
    check_overflow(model, tmp_path)


def test_tools_for_a_model_that_has_none_are_an_error(model, tmp_path):
    check_rejected(model, tmp_path, "does not take this call's tools or images")


def test_an_image_that_ollama_would_drop_is_an_error(model, tmp_path):
    check_rejected(model, tmp_path, "smol takes no images", images=[picture()])


@pytest.mark.parametrize(
    ("mistake", "said"),
    [({"model": "ollama/absent"}, "ollama pull absent"), ({"reasoning_effort": "high"}, "does not support thinking")],
)
def test_a_mistake_stops_the_run_before_it_starts(model, mistake, said, tmp_path):
    with pytest.raises(sparring.InputError, match=said):
        play(model | mistake, tmp_path)
