"""Fits the digit probes of `falter inspect`."""
