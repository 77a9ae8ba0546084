"""Torch modules."""

STEPS_PER_LOGIT = 16
"""The scale of the `default` network's scores, which must fit in a byte."""
