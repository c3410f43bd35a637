import pytest

from falter.models.files import fingerprint
from falter.models.local.int8 import store
from falter.models.local.int8.processor import configure_compiler


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """Packed weights go to a scratch folder. Compiled kernels stay where they are."""
    configure_compiler()
    monkeypatch.setenv("FALTER_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def allow_coarse(monkeypatch):
    """Lists a model's weights as having passed the gate with the coarse rounding."""
    return lambda path: monkeypatch.setattr(store, "PASS_WHEN_COARSE", {fingerprint(path)})
