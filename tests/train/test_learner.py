"""The token mask and the gradient, against plain forward passes of one sequence each."""

import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sparring
from sparring.errors import InputError
from sparring.models.spec import ModelSpec
from sparring.models.tuning import Lora, Passage, add_turn, fit_adapter, load_learner
from sparring.models.types import Message
from tests.support import learners

CHAT = [
    Message("system", "blue"),
    Message("user", "red"),
    Message("assistant", r"blue \boxed{red}"),
    Message("user", "blue"),
    Message("assistant", r"red \boxed{blue}"),
]
# Like those of reasoning models, it keeps only the end of each reply but the last.
FORGETFUL = learners.TEMPLATE.replace("m.content", "m.content if loop.last else m.content.split()[-1]")


def load(folder):
    return load_learner(ModelSpec(f"local/{folder}"), Path(), Lora(4, 8, 0.01), seed=0)


def spelled(passage):
    """Its words, with the model's own in brackets."""
    words = (learners.WORDS[token] for token in passage.tokens)
    return " ".join(f"[{word}]" if own else word for word, own in zip(words, passage.own, strict=True))


IDS = st.lists(st.integers(0, 1), min_size=1, max_size=3)


@given(st.lists(st.tuples(st.booleans(), IDS, IDS), max_size=6))
def test_every_own_token_follows_exactly_what_it_was_sampled_after(turns):
    passages, expected, context = [], [], []
    for goes_on, observation, reply in turns:
        prompt = context * goes_on + observation
        add_turn(passages, prompt, reply)
        context = prompt + reply
        expected += [context[: at + 1] for at in range(len(prompt), len(context))]
    assert [p.tokens[: at + 1] for p in passages for at, own in enumerate(p.own) if own] == expected
    assert len(passages) <= 1 + sum(not goes_on for goes_on, _, _ in turns)


def test_only_the_assistants_turns_carry_loss(tiny):
    learner = load(tiny)
    opening, between = "<system> blue <end> <user> red <end> <assistant>", "<user> blue <end> <assistant>"
    last = r"[red] [\boxed{blue}] [<end>]"
    ((both,), _), ((one,), _) = learner.passages(CHAT), learner.passages(CHAT, last_turn_only=True)
    assert spelled(both) == rf"{opening} [blue] [\boxed{{red}}] [<end>] {between} {last}"
    assert spelled(one) == rf"{opening} blue \boxed{{red}} <end> {between} {last}"


def test_a_template_that_drops_earlier_text_gives_each_turn_its_own_passage(tiny, tmp_path):
    passages, _ = load(learners.build(tmp_path, FORGETFUL)).passages(CHAT)
    assert [spelled(passage).partition("<assistant> ")[2] for passage in passages] == [
        r"[blue] [\boxed{red}] [<end>]",
        r"\boxed{red} <end> <user> blue <end> <assistant> [red] [\boxed{blue}] [<end>]",
    ]


def test_a_turn_beyond_the_context_is_left_out_and_not_cut(tiny, tmp_path):
    (passage,), too_long = load(learners.build(tmp_path, window=16)).passages(CHAT)
    assert too_long == 1 and spelled(passage).endswith(r"<assistant> [blue] [\boxed{red}] [<end>]")


def test_a_conversation_that_the_template_refuses_is_bad_input(tiny, tmp_path):
    strict = "{% if messages[-1].role == 'system' %}{{ raise_exception('Roles must alternate') }}{% endif %}"
    with pytest.raises(InputError, match=r"refused a conversation \(user, system\): Roles must alternate"):
        load(learners.build(tmp_path, strict + learners.TEMPLATE)).passages([CHAT[1], CHAT[0], CHAT[2]])


def test_the_gradient_is_that_of_each_passage_read_alone(tiny):
    """Shared openings, padding, batching and recomputed activations must change nothing."""
    import torch

    learner, rng = load(tiny), random.Random(0)
    opening = rng.choices(range(10), k=30)
    weighted = [
        (Passage(opening + rng.choices(range(10), k=size), [False] * 30 + [True, *flips]), rng.uniform(-1, 1) / size)
        for size in (1, 2, 9, 40, 400, 400, 1100)
        for flips in [[rng.random() < 0.5 for _ in range(size - 1)]]
    ]
    learner.accumulate(weighted[:3])
    learner.update()  # until then, half of the gradient is zero
    loss, _ = learner.accumulate(weighted, temperature=0.7)
    found = [gradient.clone() for gradient in learner.gradients()]

    model, expected = learner.parts[0], 0
    for passage, weight in weighted:
        chances = (model(input_ids=torch.tensor([passage.tokens])).logits[0] / 0.7).log_softmax(-1)
        places = [at for at, own in enumerate(passage.own) if own]
        expected -= weight * chances[[at - 1 for at in places], [passage.tokens[at] for at in places]].sum()
    wanted = torch.autograd.grad(expected, [weight for weight in model.parameters() if weight.requires_grad])
    assert loss == pytest.approx(expected.item(), abs=1e-4) and all(each.any() for each in wanted)
    torch.testing.assert_close(found, list(wanted), atol=1e-5, rtol=1e-3)


def test_prompts_of_a_batch_get_the_replies_that_they_get_alone(tiny):
    learner, rng = load(tiny), random.Random(1)
    prompts = [[2, 5, 6, 0, 3, *rng.choices(range(10), k=size)] for size in (0, 1, 7, 7, 20, 2040)]
    together = learner.sample(prompts, cap=6, temperature=0, seed=0)
    assert together == [learner.sample([prompt], 6, 0, 0)[0] for prompt in prompts]
    assert len({tuple(reply) for reply in together}) > 2 and len(together[-1]) <= 3


@pytest.mark.filterwarnings("ignore:Found missing adapter keys")
def test_an_untrained_adapter_plays_with_a_warning_and_one_that_did_not_load_is_refused(tiny, tmp_path, no_page):
    import safetensors.torch

    def duel(adapter):
        models = {"tiny": {"model": f"local/{tiny}", "adapter": tmp_path / adapter, "max_tokens": 2}}
        table = {"environments": pack, "seeds": 1, "hinted": False, "check": False, "audit": False}
        return sparring.run("duel", {"models": models, "duel": table}, out=tmp_path / f"duel-{adapter}")

    pack, learner = learners.pack(tmp_path / "pack", learners.lamps(turns=1)), load(tiny)
    learner.save_adapter(tmp_path / "untrained")
    learner.accumulate([(passage, 1.0) for passage in learner.passages(CHAT)[0]])
    learner.update()
    learner.save_adapter(tmp_path / "trained")
    learner.save_adapter(tmp_path / "foreign")
    file = tmp_path / "foreign" / "adapter_model.safetensors"
    renamed = {name.replace("layers", "blocks"): each for name, each in safetensors.torch.load_file(file).items()}
    safetensors.torch.save_file(renamed, file)

    for adapter in ("untrained", "trained"):
        result = duel(adapter)
        assert result.complete
        assert any("untrained adapter" in warning for warning in result["warnings"]) == (adapter == "untrained")
    with pytest.raises(InputError, match="the adapter lacks 28 of its weights"):
        duel("foreign")


def test_fit_adapter(tiny, tmp_path):
    spec = ModelSpec(f"local/{tiny}")
    losses = fit_adapter(spec, [CHAT] * 3, tmp_path / "adapter", lora=Lora(learning_rate=0.01), epochs=4, batch=2)
    assert len(losses) == 8 and losses[-1] < losses[0] / 2
    assert {path.name for path in tmp_path.rglob("*")} == {
        "adapter",
        "adapter_config.json",
        "adapter_model.safetensors",
    }
    with pytest.raises(InputError, match="no assistant's turn"):
        fit_adapter(spec, [CHAT[:2]], tmp_path / "none")
