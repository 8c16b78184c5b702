"""A tiny model that starts by drawing each of its words equally often, and that LoRA can make sure of any."""

from unittest import mock

from tests.support import learners


def build(folder, words=learners.WORDS):
    """Tokens are read into one half of the state and written from the other, which no layer fills yet."""
    import safetensors.torch

    with mock.patch.object(learners, "WORDS", words):
        path = learners.build(folder) / "model.safetensors"
    weights = safetensors.torch.load(path.read_bytes())
    for name, weight in weights.items():
        if name.endswith(("o_proj.weight", "down_proj.weight")):
            weight.zero_()
    weights["model.embed_tokens.weight"].mul_(5)[:, 8:] = 0
    weights["lm_head.weight"].mul_(5)[:, :8] = 0
    safetensors.torch.save_file(weights, path, metadata={"format": "pt"})
    return folder
