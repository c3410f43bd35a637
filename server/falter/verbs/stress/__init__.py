"""Rewords a docstring, has the function written again, and compares."""
