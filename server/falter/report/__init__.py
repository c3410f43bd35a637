"""Reports and findings, as text for each audience."""
