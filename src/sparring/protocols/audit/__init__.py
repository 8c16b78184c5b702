"""The audit of judges: can a score be raised without making the answer better?"""
