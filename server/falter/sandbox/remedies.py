"""What to do when the isolation does not start, by what it said."""

import re
import sys

_BY_COMPLAINT = {
    r"RTM_NEW|uid.map.*(denied|not permitted)|setgroups": (
        "AppArmor blocks it, as it does on Ubuntu 24.04. Install the apparmor-profiles package, "
        "copy /usr/share/apparmor/extra-profiles/bwrap-userns-restrict to /etc/apparmor.d, and "
        "run `sudo systemctl reload apparmor`. On a throwaway CI runner, "
        "`sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0` also does it."
    ),
    r"ENOSPC|No space left": (
        "The kernel allows no more user namespaces. Raise the limit with "
        "`sudo sysctl -w user.max_user_namespaces=15000`."
    ),
    r"No permissions to creat|(namespace|unshare) failed: Operation|make / slave|pivot_root"
    r"|filesystem propagation": (
        "In a container, its security profiles block it: start the container with "
        "`--security-opt seccomp=unconfined --security-opt apparmor=unconfined`, or run Falter "
        "outside it. Elsewhere, run `sudo sysctl -w kernel.unprivileged_userns_clone=1`."
    ),
}


def remedy(complaint: str) -> str:
    if sys.platform == "darwin":
        return "Run Falter outside any other sandbox, or on Linux."
    return next(
        (text for pattern, text in _BY_COMPLAINT.items() if re.search(pattern, complaint)),
        "Use bubblewrap 0.6 or later, and allow it unprivileged user namespaces.",
    )
