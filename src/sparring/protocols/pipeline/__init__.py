"""Dependent stages of work, each marked by its tests."""
