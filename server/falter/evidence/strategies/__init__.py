"""Four ways to have a model answer a question: directly, in words, or with programs."""
