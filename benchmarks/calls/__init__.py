"""Client CPU for each model call, and how a duel scales."""
