"""A benchmark's item as a model wrote it, and the faults that its text alone shows."""

from sparring.steps.drafts.checks import DECLINED, plain_fault, read_draft
from sparring.steps.drafts.draft import Draft, Fault, Quote
from sparring.steps.drafts.duplicates import Seen, tokens

__all__ = ["DECLINED", "Draft", "Fault", "Quote", "Seen", "plain_fault", "read_draft", "tokens"]
