"""`falter study check`."""
