import pytest

from tests.projects import project  # noqa: F401


@pytest.fixture(autouse=True)
def in_project(project):  # noqa: F811
    pass
