"""The experiments of arXiv 2602.02863, on questions and on code."""
