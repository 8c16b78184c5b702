"""A model writes a world from a specification."""
