"""Looks up what a model should see of the project around a task."""
