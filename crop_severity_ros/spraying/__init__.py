"""Grades to nozzle duties. Nothing here reads a clock: time is an argument, in seconds."""
