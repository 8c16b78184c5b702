def import_() -> int:
    """Placeholder."""
    return 2
