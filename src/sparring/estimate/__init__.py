"""Chooses the sizes of a run from a budget, a deadline or a wanted precision."""
