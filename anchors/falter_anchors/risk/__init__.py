"""Features of a draft and its evidence, and the fitted formulas that turn them into risks."""
