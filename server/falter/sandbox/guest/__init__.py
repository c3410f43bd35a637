"""What runs inside the isolation: standard library only, Python 3.9 or later."""
