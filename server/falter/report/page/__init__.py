"""A recording as one web page that needs no network."""

from falter.report.page.document import render_page

__all__ = ["render_page"]
