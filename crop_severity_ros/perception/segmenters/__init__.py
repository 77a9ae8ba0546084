"""Segmenters: everything from pixels to leaf ids, for each model family."""
