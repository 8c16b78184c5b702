"""A randomly initialised model of a dozen words, which stumbles on wins and learns in seconds, and tasks for it."""

import asyncio
import os
import signal
import traceback
from dataclasses import replace
from functools import partial

from sparring.engine.scores import Score
from sparring.play.environment import Environment, write_environment
from sparring.results.results import Results
from sparring.runner.arguments import Arguments
from sparring.runner.estimating import dry_setup
from sparring.runner.execution import execute
from sparring.train import PROTOCOL, method
from sparring.train.replica import follow
from sparring.train.workers import Workers

# "red blue" decodes to a text that encodes as two other tokens.
WORDS = ["<end>", "<unk>", "<system>", "<user>", "<assistant>", "red", "blue", r"\boxed{red}", r"\boxed{blue}"]
WORDS += ["red blue"]
TEMPLATE = (
    "{% for m in messages %}<{{ m.role }}> {{ m.content }} <end> {% endfor %}"
    "{% if add_generation_prompt %}<assistant> {% endif %}"
)
LAMPS = """
import random

class LampsEnv:
    def __init__(self, max_turns):
        pass

    def reset(self, seed):
        self.seed, self.lamps = seed, random.Random(seed).choices(["red", "blue"], k={lamps})
        return self.lamps[0], {{}}

    def step(self, action):
        if {crashes}:
            raise KeyError("fuse")
        if action == self.lamps[0]:
            self.lamps.pop(0)
        return (self.lamps or ["done"])[0], float(not self.lamps), not self.lamps, False, {{}}
"""


def build(folder, template=TEMPLATE, window=2048):
    import tokenizers
    import torch
    import transformers

    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: at for at, word in enumerate(WORDS)}, "<unk>"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token="<end>", chat_template=template)
    shape = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.LlamaConfig(
        vocab_size=len(WORDS), max_position_embeddings=window, eos_token_id=0, initializer_range=0.2, **shape
    )
    torch.manual_seed(3)
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def lamps(name="lamps", author="ash", lamps=1, turns=3, crashes="False"):
    """Name the colour of each lamp in turn. Its name is in its source, so no two are one environment."""
    source = f"# {name}\n" + LAMPS.format(lamps=lamps, crashes=crashes)
    return Environment(name, author, "symbolic", source, r"\boxed{red} \boxed{blue}", None, turns)


def pack(folder, *environments):
    for environment in environments:
        write_environment(folder / environment.name, environment)
    return folder


def config(model, spec=None, **train):
    learner = {"model": f"local/{model}", "max_tokens": 4, "concurrency": 64, **(spec or {})}
    defaults = {"steps": 2, "batch": 2, "group": 8, "learning_rate": 0.01, "evaluate": {"count": 0}}
    return {"models": {"tiny": learner}, "train": {"check": False} | defaults | train}


def train(table, out, rewarder=None, command="train"):
    """Run the command, on a reward of the caller's if one is given. A stop is raised."""
    if Workers().rank:
        return asyncio.run(follow())
    declared = rewarder and replace(PROTOCOL, run=partial(method.train, rewarder=rewarder))
    result, stopped = asyncio.run(execute(Arguments(command, table, out, declared=declared)))
    if stopped:
        raise stopped
    return result


def resolved(table, out, command="train"):
    """The config that the command would run."""
    return dry_setup(Arguments(command, table, out))[0].config


def scored(rows):
    """Results that hold a score for each row of unit, item, value and tags."""
    return Results(
        None, None, [Score("after", "tiny", value, unit, item, tags) for unit, item, value, tags in rows], {}
    )


def weights_of(adapter):
    import safetensors.torch
    import torch

    tensors = safetensors.torch.load_file(adapter / "adapter_model.safetensors")
    return torch.cat([tensors[name].flatten() for name in sorted(tensors)])


def forked(work):
    """Start `work` in a process that need not import torch again, and return a function that gives its status."""
    import torch

    if pid := os.fork():
        return lambda: os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    status = 1
    try:
        signal.alarm(300)
        torch.set_num_threads(1)  # OpenMP's threads do not survive a fork
        work()
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)
