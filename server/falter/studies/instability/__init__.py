"""The experiments of arXiv 2602.02863."""
