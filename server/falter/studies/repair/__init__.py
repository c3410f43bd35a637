"""Healing against plain resampling."""
