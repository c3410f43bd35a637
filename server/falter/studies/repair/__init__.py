"""`falter study repair`."""
