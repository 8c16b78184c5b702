"""Writes new tasks for a domain, and hardens tasks, by the method of TASTE. Start at `method.py`."""
