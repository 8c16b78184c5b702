"""Client CPU for each model call, and how a duel scales. See `python -m benchmarks.calls --help`."""
