"""Finds the project's own tests of a function, and runs them in the sandbox."""

from falter.sandbox.suite.suite import Suite

__all__ = ["Suite"]
