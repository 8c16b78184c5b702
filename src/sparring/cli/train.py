def train() -> int:
    """Placeholder."""
    return 2
