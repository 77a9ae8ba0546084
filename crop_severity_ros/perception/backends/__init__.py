"""Inference backends: OpenVINO and torch."""
