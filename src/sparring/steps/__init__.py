"""The steps that protocols share."""
