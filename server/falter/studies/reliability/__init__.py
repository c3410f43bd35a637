"""Whether the risks and warnings are right."""
