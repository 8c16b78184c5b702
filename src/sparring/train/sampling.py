"""Loads the learner on this worker's device, with what samples from it: transformers, or else vLLM."""

import importlib.util
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from sparring.models.local import Local
from sparring.models.spec import ModelSpec
from sparring.models.tuning import load_learner
from sparring.plugins import require_extra
from sparring.text import derive_seed
from sparring.train.rollouts import Sampler
from sparring.train.settings import TrainSettings
from sparring.train.workers import Workers

if TYPE_CHECKING:
    from sparring.models.learner import Learner

DEFAULT_CAP = 1024
_VLLM_MEMORY = 0.35  # the share of each GPU, beside the copy that trains
_VLLM_WINDOW = 32_768  # vLLM will not start unless that share holds one whole context


def temperature_of(spec: ModelSpec) -> float:
    return 1.0 if spec.temperature is None else spec.temperature


def load(spec: ModelSpec, base: Path, settings: TrainSettings, seed: int, workers: Workers) -> "Learner":
    """Every worker starts from the same adapter."""
    if workers.count > 1 or _wants_vllm(spec, settings):
        device = workers.accelerator.device
        spec = replace(spec, options={**spec.options, "device": "cpu" if device.type == "cpu" else str(device)})
    return load_learner(spec, base, settings.lora, derive_seed("adapter", seed))


def sampler_for(learner: "Learner", spec: ModelSpec, settings: TrainSettings, workers: Workers) -> Sampler:
    if _wants_vllm(spec, settings):
        return _Vllm(learner, spec, workers)
    width, cap = spec.concurrency or Local.default_concurrency, spec.max_tokens or DEFAULT_CAP

    def sample(prompts: list[list[int]], seed: int) -> list[list[int]]:
        batches = [(prompts[at : at + width], derive_seed(seed, at)) for at in range(0, len(prompts), width)]
        return [reply for batch, own in batches for reply in learner.sample(batch, cap, temperature_of(spec), own)]

    return sample


def _wants_vllm(spec: ModelSpec, settings: TrainSettings) -> bool:
    if settings.vllm is False or not importlib.util.find_spec("vllm"):
        return False
    import torch

    return bool(settings.vllm or (torch.cuda.is_available() and spec.options.get("device") != "cpu"))


class _Vllm:
    """TRL's vLLM engine on this worker's GPU. It takes and gives token ids, and gets the weights when they change."""

    def __init__(self, learner: "Learner", spec: ModelSpec, workers: Workers) -> None:
        require_extra("train", "Sampling with vLLM", "trl")
        from trl.generation.vllm_generation import VLLMGeneration

        model, tokenizer = learner.parts
        learner.window = min(learner.window, _VLLM_WINDOW)
        self._learner, self._version = learner, -1
        self._engine = VLLMGeneration(
            model,
            workers.accelerator,
            tokenizer,
            mode="colocate",
            gpu_memory_utilization=_VLLM_MEMORY,
            max_model_length=learner.window,
            max_num_seqs=spec.concurrency or 256,
            temperature=temperature_of(spec),
            max_completion_length=spec.max_tokens or DEFAULT_CAP,
            generation_kwargs={"stop_token_ids": sorted(learner.stops)},
        )

    def __call__(self, prompts: list[list[int]], seed: int) -> list[list[int]]:
        if self._version != self._learner.version:
            self._engine.sync_weights()
            self._version = self._learner.version
        # The seed goes unused: TRL would give every prompt the same one, and so every play of a group the same reply.
        _, replies, *_ = self._engine.generate(prompts, images=None, num_generations=1)
        return [list(reply) for reply in replies]
