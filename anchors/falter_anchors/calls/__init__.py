"""Which calls to try on a function. Reads source with `ast`, and never runs it."""
