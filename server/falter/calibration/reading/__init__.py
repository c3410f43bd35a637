"""Fitting and measuring `check`: functions that the model did not write, with known faults."""
