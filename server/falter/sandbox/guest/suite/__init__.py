"""Runs a project's own tests, inside the isolation."""
