"""Keeps libraries away from a protocol that runs over stdin and stdout."""

import os
import sys
from contextlib import suppress
from functools import cache
from threading import Thread
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    from asyncio import StreamReader

LONGEST_LINE = 1 << 28
_CHUNK = 1 << 16


@cache
def claim_streams() -> tuple[BinaryIO, BinaryIO]:
    """The real stdin and stdout. From here on, others read nothing, and print to stderr.

    Call it before any library is imported. One may print, and on Windows numpy's import waits
    for as long as another thread reads the standard input.
    """
    # A closed stderr would give its number to one of the copies.
    while (null := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(null, True)
    streams = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(null, 0)
    os.dup2(2, 1)
    os.close(null)
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        # Native code and child processes use these handles, and not the descriptors.
        for descriptor, handle_name in ((0, -10), (1, -11)):
            handle = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))
            ctypes.windll.kernel32.SetStdHandle(handle_name, handle)
    return streams


def incoming() -> "StreamReader":
    """The real stdin, for the running event loop. A thread of a pool would hold up the exit."""
    import asyncio

    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(limit=LONGEST_LINE)
    descriptor = claim_streams()[0].fileno()

    def read() -> None:
        with suppress(RuntimeError):  # the loop has ended
            with suppress(OSError):
                while piece := os.read(descriptor, _CHUNK):
                    loop.call_soon_threadsafe(reader.feed_data, piece)
            loop.call_soon_threadsafe(reader.feed_eof)

    Thread(target=read, daemon=True).start()
    return reader
