"""Writes what a run holds in a form that other tools, or other runs, can read."""
