"""`falter study reliability`."""
