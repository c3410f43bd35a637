"""Rewordings of a task that keep its meaning, and how they deform the code written for it."""
