"""When a model has a value and when it loses it: the brewing paper's experiments."""
