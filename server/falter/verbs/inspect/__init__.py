"""Looks inside a local model, layer by layer."""
