"""What Falter says about code. Each finding is a file in `rules`, and `registry` applies them."""
