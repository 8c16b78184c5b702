"""Writes, replays and reads histories. It is sent into the sandbox as source, so: standard library only."""
