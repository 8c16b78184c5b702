"""The verifiers taskset `sparring-taskset`. verifiers looks a taskset up by a top-level name."""

from sparring.adapters.verifiers import SparringConfig, SparringEnv, SparringHarness, SparringTaskset

__all__ = ["SparringConfig", "SparringEnv", "SparringHarness", "SparringTaskset"]
