"""Spreads work over a Ray cluster. Ray only starts the workers, which then talk to the driver directly."""
