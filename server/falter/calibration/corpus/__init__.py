"""The labelled corpus: a model's own solutions, with what the tests say of each line."""
