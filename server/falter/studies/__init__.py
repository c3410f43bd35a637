"""Measurements of Falter itself, and the papers' experiments.

`falter study NAME` runs the function `command` of `NAME.py` or `NAME/command.py` in this folder.
"""
