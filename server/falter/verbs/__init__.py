"""What Falter can do to one function. Each verb takes a job, and yields results."""
