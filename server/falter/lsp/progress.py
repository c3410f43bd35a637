"""A job's progress, as the standard progress messages."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from falter.lsp.session import Session
from falter.lsp.worker.messages import Status
from falter.text import without_command_links

_PATIENCE = 2  # seconds; a client that does not answer gets no progress


@asynccontextmanager
async def report_progress(
    session: Session, token: types.ProgressToken | None
) -> AsyncIterator[Callable[[Status], None]]:
    """The client's cancel button cancels the current task."""
    progress = session.server.work_done_progress
    if token is None and session.client.shows_progress:
        with suppress(TimeoutError, JsonRpcException):
            await asyncio.wait_for(progress.create_async(created := str(uuid.uuid4())), _PATIENCE)
            token = created

    def report(status: Status) -> None:
        percentage = None if status.fraction is None else int(status.fraction * 100)
        if token is not None:
            message = without_command_links(status.message)
            progress.report(
                token, types.WorkDoneProgressReport(message=message, percentage=percentage)
            )

    if token is None:
        yield report
        return
    task = asyncio.current_task()
    progress.begin(
        token, types.WorkDoneProgressBegin(title="Falter", cancellable=True, percentage=0)
    )
    progress.tokens[token].add_done_callback(lambda _: task and task.cancel())
    try:
        yield report
    finally:
        progress.end(token, types.WorkDoneProgressEnd())
