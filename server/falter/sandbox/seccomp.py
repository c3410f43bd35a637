"""Linux system-call filters, as classic BPF. A refused call fails with EPERM."""

import errno
import platform
import socket
import struct

# Each call's number on x86-64 and on arm64, from the kernel's tables.
_Calls = dict[str, tuple[int, int | None]]

# Refused to everything in the sandbox, the interpreter's own start included.
_NEVER: _Calls = {
    "ptrace": (101, 117),
    "process_vm_readv": (310, 270),
    "process_vm_writev": (311, 271),
    "pidfd_open": (434, 434),
    "unshare": (272, 97),
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
    "io_uring_setup": (425, 425),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    # Memory that no limit counts, or that outlives a worker.
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "semget": (64, 190),
    "msgget": (68, 186),
    "mq_open": (240, 180),
    # /dev/null is the host's own, and root owns it.
    "chown": (92, None),
    "fchown": (93, 55),
    "lchown": (94, None),
    "fchownat": (260, 54),
    "setxattr": (188, 5),
    "lsetxattr": (189, 6),
    "fsetxattr": (190, 7),
    "setxattrat": (463, 463),
}
# Refused too, except to a project's tests, whose /dev/null is mounted read-only if root runs them.
_ONLY_FOR_TESTS: _Calls = {
    "socket": (41, 198),  # a network namespace does not hide sockets that are files
    "connect": (42, 203),
    "chmod": (90, None),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "fchmodat2": (452, 452),
    "utime": (132, None),
    "utimes": (235, None),
    "futimesat": (261, None),
    "utimensat": (280, 88),
}
# Refused to a worker: more processes or threads, and any hold on the server.
_NOT_IN_WORKERS: _Calls = {
    "clone": (56, 220),
    "clone3": (435, 435),
    "fork": (57, None),
    "vfork": (58, None),
    "execve": (59, 221),
    "execveat": (322, 281),
    "kill": (62, 129),
    "tkill": (200, 130),
    "tgkill": (234, 131),
    "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240),
}
_SCHEDULING: _Calls = {
    "setpriority": (141, 140),
    "sched_setaffinity": (203, 122),
    "sched_setscheduler": (144, 119),
    "sched_setattr": (314, 274),
}
_MMAP, _PRLIMIT, _SOCKET, _SOCKETPAIR = (9, 222), (302, 261), (41, 198), (53, 199)
_SHARED_ANONYMOUS, _SOCKET_TYPE = 0x21, 0xF
_ARCHITECTURES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_X32 = 0x40000000
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16  # offsets in seccomp_data
_ALLOW = (_RETURN, 0, 0, 0x7FFF0000)
_REFUSE = (_RETURN, 0, 0, 0x50000 | errno.EPERM)
_Instruction = tuple[int, int, int, int]  # operation, skip if true, skip if false, operand
_Checks = dict[tuple[int, int], list[_Instruction]]  # a call is allowed if it gets through these
_NO_SHARED_MEMORY: _Checks = {
    _MMAP: [
        (_LOAD, 0, 0, _ARGUMENTS + 3 * 8),
        (_AND, 0, 0, _SHARED_ANONYMOUS),
        (_IF_EQUAL, 0, 1, _SHARED_ANONYMOUS),
        _REFUSE,
    ]
}
_OWN_LIMITS_ONLY: _Checks = {_PRLIMIT: [(_LOAD, 0, 0, _ARGUMENTS), (_IF_EQUAL, 1, 0, 0), _REFUSE]}


def is_supported() -> bool:
    return platform.machine() in _ARCHITECTURES


def for_everything() -> bytes:
    return _assemble(_NEVER | _ONLY_FOR_TESTS, _NO_SHARED_MEMORY)


def for_workers() -> bytes:
    return _assemble(_NOT_IN_WORKERS | _SCHEDULING, _OWN_LIMITS_ONLY)


def for_tests() -> bytes:
    """Allows the sockets that cannot lead out: those that the network namespace holds, and a pair
    of streams, which unlike datagrams cannot be pointed at a file."""
    sockets: _Checks = {
        _SOCKET: [
            (_LOAD, 0, 0, _ARGUMENTS),
            (_IF_EQUAL, 2, 0, socket.AF_INET),
            (_IF_EQUAL, 1, 0, socket.AF_INET6),
            _REFUSE,
        ],
        _SOCKETPAIR: [
            (_LOAD, 0, 0, _ARGUMENTS + 8),
            (_AND, 0, 0, _SOCKET_TYPE),
            (_IF_EQUAL, 1, 0, socket.SOCK_STREAM),
            _REFUSE,
        ],
    }
    return _assemble(_NEVER | _SCHEDULING, _NO_SHARED_MEMORY | _OWN_LIMITS_ONLY | sockets)


def _assemble(refused: _Calls, checks: _Checks) -> bytes:
    column, architecture = _ARCHITECTURES[platform.machine()]
    program = [(_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, architecture), _REFUSE]
    program += [(_LOAD, 0, 0, _NUMBER), (_IF_AT_LEAST, 0, 1, _X32), _REFUSE]
    for numbers in refused.values():
        if (number := numbers[column]) is not None:
            program += [(_IF_EQUAL, 0, 1, number), _REFUSE]
    for checked, check in checks.items():
        program += [(_IF_EQUAL, 0, len(check) + 1, checked[column]), *check, _ALLOW]
    return b"".join(struct.pack("HBBI", *each) for each in [*program, _ALLOW])
