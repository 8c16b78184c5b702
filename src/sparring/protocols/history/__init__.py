"""Event histories: long, self-correcting logs whose answers come from replaying code."""
