"""Practice: whether an agent learns from its own experience."""
