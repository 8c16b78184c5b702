def onset() -> int:
    """Placeholder."""
    return 2
