"""The processes that `accelerate launch` starts. Each holds the whole model, and takes a share of every step."""

import datetime
import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeVar

from sparring.errors import InputError

T = TypeVar("T")
_PATIENCE = datetime.timedelta(hours=12)  # one worker's episodes may take far longer than another's


class Workers:
    """This process among the others. With no launcher, it is the only one. The one of rank 0 is the leader."""

    def __init__(self) -> None:
        self.count, self.rank = int(os.environ.get("WORLD_SIZE", 1)), int(os.environ.get("RANK", 0))

    @cached_property
    def accelerator(self) -> Any:
        import accelerate
        import torch

        if any(os.environ.get(f"ACCELERATE_USE_{way}") == "true" for way in ("FSDP", "DEEPSPEED", "MEGATRON_LM")):
            raise InputError("Each process must hold the whole model. Launch with --multi_gpu, not FSDP or DeepSpeed.")
        on_gpu = torch.cuda.is_available()
        waiting = accelerate.InitProcessGroupKwargs(backend="nccl" if on_gpu else "gloo", timeout=_PATIENCE)
        accelerator = accelerate.Accelerator(cpu=not on_gpu, kwargs_handlers=[waiting])
        if accelerator.num_processes != self.count:
            raise InputError(f"WORLD_SIZE is {self.count}, but no launcher started them. Use `accelerate launch`.")
        return accelerator

    def share(self, items: Sequence[T]) -> Sequence[T]:
        """This worker's stretch of the items."""
        return items[len(items) * self.rank // self.count : len(items) * (self.rank + 1) // self.count]

    def gather(self, items: Sequence[T]) -> list[T]:
        """Every worker's items, in the order of the workers. It waits for them all."""
        if self.count == 1:
            return list(items)
        from accelerate.utils import gather_object

        self.accelerator.wait_for_everyone()
        return list(gather_object(list(items)))

    def broadcast(self, message: Any = None) -> Any:
        """The leader's message. The others wait for it."""
        return self.gather([message])[0]

    def add_up(self, tensors: Sequence[Any]) -> None:
        """Replace each tensor with its sum over the workers."""
        for tensor in tensors if self.count > 1 else ():
            tensor.copy_(self.accelerator.reduce(tensor, "sum"))
