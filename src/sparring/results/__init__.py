"""Reads a run's scores, and makes the standard report from them."""
