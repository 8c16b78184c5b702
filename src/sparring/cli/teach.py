def teach() -> int:
    """Placeholder."""
    return 2
