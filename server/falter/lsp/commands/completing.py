"""Inline completion. It gives way to any command, and to the next completion."""

import asyncio

from lsprotocol import types

from falter.errors import FalterError
from falter.lsp.commands.runner import Runner, order_for
from falter.lsp.document import Document
from falter_anchors.positions import decode

_DELAY = 0.15  # seconds; typing on cancels a completion before it costs anything


async def complete(
    runner: Runner, document: Document, position: types.Position
) -> list[types.InlineCompletionItem]:
    session, snapshot = runner.session, document.now
    offset = snapshot.offset(position)
    settings = await session.settings(document.uri)
    rest_of_line = snapshot.source[offset : snapshot.lines.around(offset).end]
    if not settings.inline_completion or rest_of_line.strip() or runner.asked_for:
        return []
    if snapshot.parts.reason:
        return []
    if runner.completion:
        runner.completion.cancel()
    runner.completion = asyncio.current_task()
    await asyncio.sleep(_DELAY)
    async with runner.turns.first():
        try:
            done = await runner.run(
                order_for("complete", settings, document, snapshot, offset=offset)
            )
        except FalterError as error:
            session.set_status("failed", str(error))  # no pop-up at every keystroke
            return []
    return [
        types.InlineCompletionItem(decode(each.edit.text), range=snapshot.range(each.edit.span))
        for each in done.proposals
        if document.now is snapshot
    ]
