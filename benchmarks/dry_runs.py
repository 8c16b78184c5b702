"""Whether the dry run of each finished run holds what it cost, with its tokens counted from the text.

pytest tests/protocols/*/test_exchanges.py --basetemp recorded
python benchmarks/dry_runs.py recorded
"""

import sys
from pathlib import Path

from sparring.engine.journal import FILE_NAME, Journal
from sparring.runner.stored import StoredRun
from tests.support.exchanges import cost_and_dry_run

for path in sorted({path.resolve() for folder in sys.argv[1:] for path in Path(folder).rglob(FILE_NAME)}):
    with Journal.read(path.parent) as journal:
        stored = StoredRun.of(journal)
        cost, expected = cost_and_dry_run(stored)
    figures = ", ".join(f"{name} ${dollars:.2f}" for name, dollars in expected.items())
    print(f"{stored.protocol.name} in {path.parent.name}: ${cost:.2f}; {figures}")
