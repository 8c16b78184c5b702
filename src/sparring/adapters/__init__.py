"""Sparring's tasks inside other tools."""
