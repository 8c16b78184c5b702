"""Grading sentences by how often their subject and object occur together in a text collection (CorVer)."""
