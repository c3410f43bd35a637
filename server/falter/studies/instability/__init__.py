"""`falter study instability`."""
