def plan() -> int:
    """Placeholder."""
    return 2
