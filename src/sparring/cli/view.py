def view() -> int:
    """Placeholder."""
    return 2
