"""The time and memory of `renew` with scripted models: python -m benchmarks.renew ITEMS DOCUMENTS

Each document has about 12 KB. Every item is written, checked, tried by the panel, made harder, checked and tried
again, and then answered by three models in both versions.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.eval_size import measure
from tests.support import handbook


async def strong(messages):
    return handbook.reply(messages)


async def careful(messages):
    return handbook.reply(messages, most=5)


async def weak(messages):
    return handbook.reply(messages, most=1)


def main(items, documents):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        docs = handbook.write_handbook(folder / "docs", documents, tariffs=20)
        models = {model.__name__: model for model in (strong, careful, weak)}
        config = {"models": models, "renew": {"docs": str(docs), "count": items, "panel": ["weak"]}}
        result = measure("renew", config, folder)
        print(f"{result['items']['count']:,} items from {documents:,} documents. Rejected: {result['rejected']}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
