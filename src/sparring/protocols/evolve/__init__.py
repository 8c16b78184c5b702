"""Renews a coding benchmark: solutions are mutated, and programs decide what is kept."""
