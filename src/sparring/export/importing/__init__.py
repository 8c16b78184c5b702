"""Turns a published duel export into a pack."""
