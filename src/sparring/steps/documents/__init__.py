"""A user's documents: reading them into passages, and finding a quote in one."""

from sparring.steps.documents.quotes import bare, located
from sparring.steps.documents.reading import Documents, Excerpt, Passage, instructs, read_documents, text_of
from sparring.steps.documents.sorting import sorted_into

__all__ = [
    "Documents",
    "Excerpt",
    "Passage",
    "bare",
    "instructs",
    "located",
    "read_documents",
    "sorted_into",
    "text_of",
]
