"""What each kind of context gains."""
