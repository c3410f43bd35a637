"""Old and blocked bubblewraps. The stand-ins print what the real program prints."""

import os
import shutil
import sys

import pytest

from falter.cli import doctor
from falter.sandbox import box as module
from falter.sandbox import isolation
from falter.sandbox.box import Sandbox, why_unavailable
from falter.settings import Settings
from tests.sandbox.running import body, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")

OVERFILL = """
import errno
try:
    for name in "abc":
        with open(name, "wb") as file:
            file.write(bytes(7 << 20))
except OSError as error:
    assert (error.errno, name) == (errno.ENOSPC, "c")
else:
    assert False
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    def put_first(version, script):
        answer = f'[ "$1" = --version ] && echo bubblewrap {version} && exit'
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{answer}\n{script}\n")
        (tmp_path / "bwrap").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
        monkeypatch.setattr(isolation, "isolation_name", isolation.isolation_name.__wrapped__)
        for each in (module, doctor):
            monkeypatch.setattr(each, "why_unavailable", why_unavailable.__wrapped__)

    return put_first


def test_the_scratch_folder_is_capped(box):
    assert box.passes(OVERFILL)


def test_a_bubblewrap_without_size_starts_and_keeps_the_cap(install):
    refusal = 'echo "bwrap: Unknown option --size" >&2; exit 1'
    check = f'for each; do [ "$each" = --size ] && {{ {refusal}; }}; done'
    install("0.6.1", f'{check}\nexec {shutil.which("bwrap")} "$@"')
    with Sandbox() as box:
        assert body(box, "import os\nreturn os.getuid()").text == str(os.getuid())
        assert box.passes(OVERFILL)


@pytest.mark.parametrize(
    ("complaint", "remedy"),
    [
        ("loopback: Failed RTM_NEWADDR: Operation not permitted", "bwrap-userns-restrict"),
        ("setting up uid map: Permission denied", "apparmor_restrict_unprivileged_userns=0"),
        ("Creating new namespace failed: Operation not permitted", "seccomp=unconfined"),
        ("Failed to make / slave: Permission denied", "apparmor=unconfined"),
        (
            "No permissions to creating new namespace, likely because the kernel does not allow "
            "non-privileged user namespaces. On e.g. debian this can be enabled with "
            "'sysctl kernel.unprivileged_userns_clone=1'.",
            "seccomp=unconfined",
        ),
        (
            "Creating new namespace failed: nesting depth or /proc/sys/user/max_*_namespaces "
            "exceeded (ENOSPC)",
            "user.max_user_namespaces",
        ),
    ],
)
def test_a_blocked_bubblewrap_gets_its_remedy(install, complaint, remedy):
    install("0.9.0", f'echo "bwrap: {complaint}" >&2; exit 1')
    reason = run(Sandbox(), "def f(): pass", "f()").reason
    assert complaint in reason and remedy in reason


def test_the_doctor_names_the_remedy(install):
    install("0.9.0", 'echo "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted" >&2')
    settings = Settings(evidence="execution", model="no such model")
    check = doctor.examine(settings)[-1]
    assert (check.name, check.state) == ("sandbox", "problem")
    assert "bwrap-userns-restrict" in check.detail
