"""The command line."""

import sys


def main() -> None:
    try:
        from falter.cli.stopping import run_until_stopped

        run_until_stopped(_run)
    except KeyboardInterrupt:  # before its handler was in place
        sys.exit(130)


def _run() -> None:
    words = sys.argv[1:]
    if words[:1] in (["serve"], ["mcp"]) and "--help" not in words:
        from falter.stdio import claim_streams

        claim_streams()
    # An editor waits on this path, so it skips the imports of everything else.
    if words in (["serve"], ["serve", "--stdio"]):
        from falter.lsp.server import serve

        serve({})
    else:
        from falter.cli.app import run

        run()
