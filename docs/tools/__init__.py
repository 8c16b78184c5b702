"""Scripts that write the generated parts of the manual. Run them from the repository's root."""
