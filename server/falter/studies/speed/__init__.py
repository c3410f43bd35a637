"""`falter study speed`."""
