import os

import pytest

from falter.sandbox.box import Sandbox


@pytest.fixture(scope="session")
def box():
    # FALTER_TEST_PYTHON tries the guest on another version of Python.
    with Sandbox(interpreter=os.environ.get("FALTER_TEST_PYTHON", "")) as sandbox:
        yield sandbox
