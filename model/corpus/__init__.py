"""Weights from events, from a handful to a corpus."""
