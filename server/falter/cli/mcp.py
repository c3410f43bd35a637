"""`falter mcp`."""

from pathlib import Path
from typing import Any

from falter.cli.options import with_settings
from falter.cli.running import warn
from falter.errors import FalterError
from falter.settings import refuse, resolve_settings


@with_settings
def mcp(flags: dict[str, Any]) -> None:
    """Offer check and stress to a coding agent, as an MCP server over stdio."""
    resolve_settings(None, flags, refuse)
    try:
        from mcp.server.mcpserver import MCPServer  # noqa: F401
    except ImportError as error:
        raise FalterError(
            "This command needs version 2 of the MCP SDK. Install Falter with its `mcp` extra: "
            'pip install ".[mcp]" in its folder.'
        ) from error
    from falter.mcp.server import serve

    serve(resolve_settings(Path.cwd(), flags, warn))
