"""All that the `local` provider asks of torch, transformers and peft."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import torch
import transformers

from sparring.models.local_template import ChatTemplate
from sparring.models.spec import ModelSpec

_NOT_FOR_GENERATE = ("device", "dtype", "revision", "chat_template_kwargs")
_LAYER_NUMBER = re.compile(r"\.\d+\.")
_SAMPLING = ("temperature", "top_p", "top_k", "min_p", "typical_p")


class Weights(ChatTemplate):
    """A model with its tokenizer. It raises if it could not be loaded whole, or could not obey a setting."""

    def __init__(self, source: str, adapter: Path | None, spec: ModelSpec) -> None:
        origin = {"revision": spec.options.get("revision"), "trust_remote_code": False}
        if transformers.utils.find_adapter_config_file(source, revision=origin["revision"]):
            # transformers would load it on its base model, and say nothing of what that one lacks.
            raise ValueError(f"{source} is an adapter. Name its base model as `model`, and its folder as `adapter`.")
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, **origin)
        if not tokenizer.chat_template:
            raise ValueError(f"{source} has no chat template. Use its instruction-tuned version.")
        options = _template_options(spec, str(tokenizer.chat_template))
        model = _load_model(source, spec, origin)
        self._generation = _generation_options(spec, model.generation_config)
        stops = self._generation.pop("eos_token_id", model.generation_config.eos_token_id)
        stops = [*(stops if isinstance(stops, list) else [stops]), tokenizer.eos_token_id]
        super().__init__(tokenizer, options, stops, _window(model.config.get_text_config(), tokenizer))
        if adapter:
            from sparring.models.local_adapters import with_adapter  # only an adapter needs peft

            model = with_adapter(model, source, adapter)
        self.adapter_is_untrained = _changes_nothing(model)
        self._model = model.eval()

    def generate(self, prompts: list[list[int]], steps: int, take: Callable[[list[int]], list[bool]]) -> None:
        width, device = max(map(len, prompts)), self._model.device
        # A repetition penalty ignores the mask, so each row is padded with a token that it holds anyway.
        padded = [prompt[:1] * (width - len(prompt)) + prompt for prompt in prompts]
        mask = [[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts]

        def enough(rows: Any, _scores: Any, **_: Any) -> Any:
            return torch.tensor(take(rows[:, -1].tolist()), device=rows.device)

        try:
            self._model.generate(
                input_ids=torch.tensor(padded, device=device),
                attention_mask=torch.tensor(mask, device=device),
                max_new_tokens=steps,
                eos_token_id=sorted(self.stops) or None,
                stopping_criteria=transformers.StoppingCriteriaList([enough]),
                **{"pad_token_id": min(self.stops, default=0), **self._generation},
            )
        except torch.cuda.OutOfMemoryError as error:
            raise MemoryError(str(error)) from None


def _load_model(source: str, spec: ModelSpec, origin: dict[str, Any]) -> Any:
    best = "auto" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    device = spec.options.get("device", best)
    # Half precision is slow on most processors.
    dtype = spec.options.get("dtype", "float32" if device == "cpu" else "auto")
    model, loaded = transformers.AutoModelForCausalLM.from_pretrained(
        source, dtype=dtype, device_map=None if device == "cpu" else device, output_loading_info=True, **origin
    )
    if missing := sorted(loaded["missing_keys"]):  # transformers fills them at random and carries on
        raise ValueError(f"{source} lacks {len(missing)} of its weights, such as {missing[0]}.")
    if unused := _left_out(model, loaded["unexpected_keys"]):
        raise ValueError(f"{source} has no layer for {len(unused)} of its weights, such as {unused[0]}.")
    return model


def _left_out(model: Any, unused: Iterable[str]) -> list[str]:
    """The unused weights that belong to the text model: those of further layers, or of an unmerged adapter.

    A checkpoint may rightly hold others, such as those that read images, or that guess tokens ahead.
    """
    guesses_ahead = getattr(model.config.get_text_config(), "num_nextn_predict_layers", 0)
    kinds = set() if guesses_ahead else {_LAYER_NUMBER.sub(".", name) for name, _ in model.named_parameters()}
    return sorted(name for name in unused if ".lora_" in name or _LAYER_NUMBER.sub(".", name) in kinds)


def _changes_nothing(model: Any) -> bool:
    learned = [weight for name, weight in model.named_parameters() if "lora_B" in name or "lora_embedding_A" in name]
    return bool(learned) and not any(weight.is_meta or weight.any() for weight in learned)


def _window(config: Any, tokenizer: Any) -> int:
    own = getattr(config, "max_position_embeddings", None) or tokenizer.model_max_length
    rope = getattr(config, "rope_parameters", None) or getattr(config, "rope_scaling", None) or {}
    if rope.get("rope_type", rope.get("type")) == "yarn":  # turned on by hand, it leaves the stated length as it was
        return int(max(own, (rope.get("factor") or 1) * rope.get("original_max_position_embeddings", own)))
    return int(own)


def _template_options(spec: ModelSpec, template: str) -> dict[str, Any]:
    effort = spec.reasoning_effort
    known = {"reasoning_effort": effort, "enable_thinking": effort != "none"} if effort else {}
    options = {name: value for name, value in known.items() if name in template}
    if effort and not options:
        raise ValueError("its chat template has no setting for reasoning_effort.")
    return {**options, **spec.options.get("chat_template_kwargs", {})}


def _generation_options(spec: ModelSpec, defaults: Any) -> dict[str, Any]:
    """What overrides the model's own generation_config."""
    options = {name: value for name in ("temperature", "top_p") if (value := getattr(spec, name)) is not None}
    options |= {name: value for name, value in spec.options.items() if name not in _NOT_FOR_GENERATE}
    if options.get("temperature") == 0:
        options = {name: value for name, value in options.items() if name not in _SAMPLING} | {"do_sample": False}
    elif any(name in options for name in _SAMPLING):
        options.setdefault("do_sample", True)
    if options.get("do_sample", defaults.do_sample) and defaults.top_k is None:
        options.setdefault("top_k", 0)  # or transformers keeps only 50 tokens, which nobody asked for
    return {"num_beams": 1, "num_return_sequences": 1, "max_length": None, **options}
