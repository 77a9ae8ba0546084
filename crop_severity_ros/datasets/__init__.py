"""Labelled photo sets and label formats. No torch."""
