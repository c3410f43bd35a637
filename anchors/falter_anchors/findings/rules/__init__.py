"""One module for each finding, with its `RULE` and its `find`, and beside it its page."""
