"""Peer probing: models question each other."""
