"""Writing, warning and healing in real projects, judged by their own tests."""
