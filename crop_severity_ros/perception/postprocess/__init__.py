"""Converts network outputs to masks and instances."""
