"""A user's files: finding, reading and saving them, and what is kept about them."""
