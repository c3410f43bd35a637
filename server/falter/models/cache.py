"""Where Falter keeps its files."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """What it can make again: packed weights, kernels and study data."""
    return Path(os.environ.get("FALTER_CACHE") or platformdirs.user_cache_dir("falter"))


def data_folder() -> Path:
    """What clearing a cache must not lose: profiles, and the user's consent."""
    return Path(os.environ.get("FALTER_DATA") or platformdirs.user_data_dir("falter"))
