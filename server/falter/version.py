"""The version, apart from the package so that no module has to import the public API."""

__version__ = "0.1.0"
