"""From a config to a result: running, resuming, reading and verifying a run."""
