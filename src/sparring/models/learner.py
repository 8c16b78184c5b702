"""All that training asks of torch, transformers and peft."""

import inspect
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import peft
import torch
import transformers

from sparring.errors import InputError
from sparring.models.local_adapters import load_whole
from sparring.models.local_weights import Weights
from sparring.models.spec import ModelSpec
from sparring.models.tuning import OPTIMIZER_FILE, Lora, Passage, add_turn
from sparring.models.types import Message
from sparring.text import shorten

# What one backward pass may hold. A longer passage goes alone, and its activations are computed twice.
_TOKENS_AT_ONCE = 1024
_LONGEST_GRADIENT = 1.0

Weighted = tuple[Passage, float]


class Loss(NamedTuple):
    """`divergence` is the estimate of the KL divergence, summed over the model's own tokens, or 0 with no penalty."""

    value: float
    divergence: float


class Learner(Weights):
    """The `local` provider's model, with a LoRA adapter on every linear layer and an optimiser for it."""

    def __init__(self, source: str, adapter: Path | None, spec: ModelSpec, lora: Lora, seed: int) -> None:
        super().__init__(source, adapter, spec)
        if not adapter:
            shape = peft.LoraConfig(
                r=lora.rank, lora_alpha=lora.alpha, target_modules="all-linear", task_type="CAUSAL_LM"
            )
            with torch.random.fork_rng():
                torch.manual_seed(seed)
                self._model = peft.get_peft_model(self._model, shape).eval()
        self._learned = {name: weight for name, weight in self._model.named_parameters() if "lora_" in name}
        for weight in self._learned.values():
            weight.requires_grad_()
        for module in self._model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0.0  # the policy that learns must be the one that sampled
        self._start = {name: weight.detach().to("cpu", copy=True) for name, weight in self._learned.items()}
        self._optimizer = torch.optim.AdamW(self._learned.values(), lr=lora.learning_rate, weight_decay=0.0)
        self._bare = self._model.get_base_model()
        # The model's own top-k or repetition penalty would make the samples another policy's.
        self._bare.generation_config = transformers.GenerationConfig()
        if self._bare.supports_gradient_checkpointing:
            renamed = getattr(self._bare, "activation_checkpointing_enable", None)
            (renamed or self._bare.gradient_checkpointing_enable)({"use_reentrant": False})
        self._cache_argument = _cache_argument(self._bare)
        self.version = 0  # rises whenever the weights change

    @property
    def parts(self) -> tuple[Any, Any]:
        """The PEFT model and its tokenizer."""
        return self._model, self._tokenizer

    def passages(self, conversation: Sequence[Message], last_turn_only: bool = False) -> tuple[list[Passage], int]:
        """The assistant's turns, each after the prompt that play would give it, and how many did not fit."""
        turns = [at for at, message in enumerate(conversation) if at and message.role == "assistant"]
        passages: list[Passage] = []
        too_long = 0
        for at in turns[-1:] if last_turn_only else turns:
            try:
                prompt, reply = self.encode(conversation[:at]), self._as_written(conversation[at - 1 : at + 1])
            except jinja2.TemplateError as error:
                roles = shorten(", ".join(message.role for message in conversation[:at]), 100)
                raise InputError(f"The model's chat template refused a conversation ({roles}): {error}") from None
            if len(prompt) + len(reply) > self.window:
                too_long += 1
            else:
                add_turn(passages, prompt, reply)
        return passages, too_long

    def _as_written(self, exchange: Sequence[Message]) -> list[int]:
        """The ids of the last message, up to the token that ends a turn, as the template has a model write it."""
        asked = {"role": "user", "content": exchange[0].content}
        answered = {"role": "assistant", "content": exchange[1].content}
        try:
            whole = self._tokenizer.apply_chat_template([asked, answered], tokenize=False, **self._template_options)
        except jinja2.TemplateError:
            whole = ""
        opening = self._rendered([asked])
        text = whole.removeprefix(opening) if whole.startswith(opening) else exchange[1].content
        tokens = list(self._tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])
        ends = [at for at, token in enumerate(tokens) if token in self.stops]
        return tokens[: ends[-1] + 1] if ends else [*tokens, self._tokenizer.eos_token_id]

    def sample(self, prompts: Sequence[list[int]], cap: int, temperature: float, seed: int) -> list[list[int]]:
        """A reply to each prompt, with its stop token if it got that far. Each prompt must leave room for one."""
        replies: list[list[int]] = []
        with torch.no_grad(), torch.random.fork_rng(self._gpus()):
            torch.manual_seed(seed)
            for room, alike in itertools.groupby(prompts, lambda prompt: min(cap, self.window - len(prompt))):
                replies += self._sample(list(alike), room, temperature)
        return replies

    def _gpus(self) -> list[int]:
        return sorted({weight.device.index for weight in self._learned.values() if weight.is_cuda})

    def _sample(self, prompts: list[list[int]], room: int, temperature: float) -> list[list[int]]:
        shared, cache = self._read_once(prompts)
        width, pad = max(map(len, prompts)), min(self.stops)
        rows = [row[:shared] + [pad] * (width - len(row)) + row[shared:] for row in prompts]
        mask = [[1] * shared + [0] * (width - len(row)) + [1] * (len(row) - shared) for row in prompts]
        written = self._model.generate(
            input_ids=self._tensor(rows),
            attention_mask=self._tensor(mask),
            max_new_tokens=room,
            eos_token_id=sorted(self.stops),
            pad_token_id=pad,
            use_cache=True,
            **({"do_sample": True, "temperature": float(temperature), "top_k": 0} if temperature else {}),
            **cache,
        )
        return [
            row[: next((at + 1 for at, token in enumerate(row) if token in self.stops), None)]
            for row in written[:, width:].tolist()
        ]

    def _read_once(self, prompts: Sequence[list[int]]) -> tuple[int, dict[str, Any]]:
        """Reads what all prompts begin with. Returns its length, and the argument that gives every row its cache."""
        shared = self._shared(prompts)
        if not shared:
            return 0, {}
        cache = transformers.DynamicCache(config=self._bare.config)
        argument = {self._cache_argument: cache}
        self._bare(input_ids=self._tensor([prompts[0][:shared]]), use_cache=True, logits_to_keep=1, **argument)
        cache.batch_repeat_interleave(len(prompts))
        return shared, argument

    def _shared(self, prompts: Sequence[list[int]]) -> int:
        """Each prompt's last token is left out, since its logits are needed."""
        if len(prompts) < 2 or not self._cache_argument:
            return 0
        columns = zip(*(prompt[:-1] for prompt in prompts), strict=False)
        return sum(1 for _ in itertools.takewhile(lambda column: len(set(column)) == 1, columns))

    def _tensor(self, rows: object) -> Any:
        return torch.tensor(rows, device=self._bare.device)

    def accumulate(self, passages: Sequence[Weighted], temperature: float = 1.0, penalty: float = 0.0) -> Loss:
        """Add the gradient of a loss: each passage's weight times the surprise of its own tokens.

        Each of those tokens also costs `penalty` times its KL divergence from the model as it was loaded.
        """
        batches = list(self._batches([(passage, weight) for passage, weight in passages if weight or penalty]))
        references = self._first_surprises(batches, temperature) if penalty else [None] * len(batches)
        total = divergence = 0.0
        for batch, reference in zip(batches, references, strict=True):
            long = len(batch) == 1 and len(batch[0][0].tokens) > _TOKENS_AT_ONCE
            self._recompute_activations(long)
            surprise = self._surprises(batch, temperature)
            weights = [weight for passage, weight in batch for _ in range(sum(passage.own))]
            loss = (surprise * surprise.new_tensor(weights)).sum()
            if reference is not None:
                distance = _divergence(surprise, reference).sum()
                loss, divergence = loss + penalty * distance, divergence + distance.item()
            loss.backward()
            total += loss.item()
        self._recompute_activations(False)
        return Loss(total, divergence)

    def _first_surprises(self, batches: Sequence[Sequence[Weighted]], temperature: float) -> list[Any]:
        """Each batch's surprises under the weights that were loaded."""
        current = {name: weight.detach().clone() for name, weight in self._learned.items()}
        self._set_weights(self._start)
        try:
            with torch.no_grad():
                return [self._surprises(batch, temperature) for batch in batches]
        finally:
            self._set_weights(current)

    def _set_weights(self, values: Mapping[str, Any]) -> None:
        with torch.no_grad():
            for name, weight in self._learned.items():
                weight.copy_(values[name])

    def _recompute_activations(self, wanted: bool) -> None:
        if wanted != self._model.training:
            self._model.train(wanted)  # transformers recomputes only in this mode

    def _batches(self, passages: Sequence[Weighted]) -> Iterator[list[Weighted]]:
        batch: list[Weighted] = []
        for weighted in sorted(passages, key=lambda weighted: weighted[0].tokens):
            wider = [passage for passage, _ in (*batch, weighted)]
            shared, width = self._shared(list(map(_prompt, wider))), max(len(each.tokens) for each in wider)
            if batch and shared + len(wider) * (width - shared) > _TOKENS_AT_ONCE:
                yield batch
                batch = []
            batch.append(weighted)
        if batch:
            yield batch

    def _surprises(self, batch: Sequence[Weighted], temperature: float) -> Any:
        """The negative log probability of each of the model's own tokens, passage after passage."""
        shared, cache = self._read_once([_prompt(passage) for passage, _ in batch])
        width = max(len(passage.tokens) for passage, _ in batch)
        # Padding goes last, where no real token attends to it.
        rows = self._tensor([(p.tokens + [0] * (width - len(p.tokens)))[shared:] for p, _ in batch])
        own = self._tensor([(p.own + [False] * (width - len(p.own)))[shared + 1 :] for p, _ in batch])
        places = own.any(dim=0).nonzero()[:, 0]  # logits elsewhere would be most of the memory
        logits = self._bare(input_ids=rows[:, :-1], use_cache=bool(cache), logits_to_keep=places, **cache).logits
        if logits.shape[1] != len(places):  # some architectures ignore logits_to_keep
            logits = logits[:, places.to(logits.device)]
        own, targets = own[:, places].to(logits.device), rows[:, places + 1].to(logits.device)
        return torch.nn.functional.cross_entropy(logits[own].float() / temperature, targets[own], reduction="none")

    def gradients(self) -> list[Any]:
        """What has been accumulated, to be changed in place."""
        for weight in self._learned.values():
            if weight.grad is None:
                weight.grad = torch.zeros_like(weight)
        return [weight.grad for weight in self._learned.values()]

    def update(self) -> None:
        """Take one step against the accumulated gradient."""
        length = float(torch.nn.utils.clip_grad_norm_(self._learned.values(), _LONGEST_GRADIENT))
        if not math.isfinite(length):
            raise InputError("Training diverged: the gradient is not finite. Lower the learning rate.")
        self._optimizer.step()
        self._optimizer.zero_grad()
        self.version += 1

    def save_adapter(self, folder: Path) -> None:
        """Write the adapter as PEFT does."""
        self._model.save_pretrained(str(folder), save_embedding_layers=False)
        (folder / "README.md").unlink(missing_ok=True)  # a model card with nothing filled in

    def save_state(self, folder: Path) -> None:
        """Write all that `restore` needs."""
        self.save_adapter(folder)
        torch.save(self._optimizer.state_dict(), folder / OPTIMIZER_FILE)

    def forget(self) -> None:
        """Go back to how it was loaded."""
        self._set_weights(self._start)
        self._optimizer.state.clear()
        self.version += 1

    def restore(self, folder: Path) -> None:
        """Go on from what `save_state` wrote."""
        load_whole(self._model, folder, trainable=True)
        self._optimizer.load_state_dict(torch.load(folder / OPTIMIZER_FILE, map_location="cpu", weights_only=True))
        self.version += 1


def _divergence(surprise: Any, reference: Any) -> Any:
    """Each token's estimate of KL(model || reference), which is never negative.

    The last factor is 1. Its gradient allows for the samples being the model's own, which makes the whole unbiased.
    """
    gap = surprise - reference
    return (gap.exp() - gap - 1) * (surprise.detach() - surprise).exp()


def _prompt(passage: Passage) -> list[int]:
    return passage.tokens[: passage.own.index(True)]


def _cache_argument(model: Any) -> str:
    """The name under which the model takes a cache, if its cache is plain enough for rows to share."""
    layers = transformers.DynamicCache(config=model.config).layers
    if getattr(model, "_is_stateful", False) or any(type(layer) is not transformers.DynamicLayer for layer in layers):
        return ""
    known = inspect.signature(model.forward).parameters
    return next((name for name in ("cache", "past_key_values") if name in known), "")
