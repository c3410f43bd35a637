"""Python: its queries, and the lexer and compiler that make up for its grammar."""
