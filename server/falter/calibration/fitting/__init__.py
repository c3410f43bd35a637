"""Fits a risk profile to a labelled corpus."""
