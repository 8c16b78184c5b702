"""Validity by execution: the checks behind `sparring check` and the authoring gate."""

from sparring.play.checks.gate import check_briefly, check_environment, check_levels, check_runs
from sparring.play.checks.solvability import play_policy
from sparring.play.checks.verdict import Problem, Verdict

__all__ = ["Problem", "Verdict", "check_briefly", "check_environment", "check_levels", "check_runs", "play_policy"]
