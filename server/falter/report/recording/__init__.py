"""Traces and what was found in them, in a form that can be saved and shown without the model."""
