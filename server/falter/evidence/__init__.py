"""Has a model write or read code, and gathers evidence on it, tier by tier."""
