"""Falter beside other engines, and against itself."""
