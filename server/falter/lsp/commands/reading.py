"""Has the model read some of a document's functions, and marks each as its result comes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from falter.errors import FalterError
from falter.lsp.commands.runner import Runner, order_for
from falter.lsp.document import Document
from falter.lsp.snapshot import Snapshot
from falter.lsp.supervisor import Overtaken
from falter.lsp.worker.messages import Known, Proposal, Skipped, Status
from falter.settings import Settings
from falter_anchors.positions import Span


class Closed(FalterError):
    """The document was closed while it was being read."""


@dataclass
class Reading:
    runner: Runner
    document: Document
    since: Snapshot
    spans: Sequence[Span] | None  # none for the whole document
    is_asked_for: bool  # then it goes first, and reads even what has been read before
    passages: set[int] = field(default_factory=set)  # one for each function that is done
    skipped: list[Skipped] = field(default_factory=list)

    async def run(self, settings: Settings, report: Callable[[Status], None] | None = None) -> None:
        """A command overtakes it. It then goes on with the functions that are left."""
        turns = self.runner.turns
        turn = turns.first if self.is_asked_for else turns.later
        while True:
            with suppress(Overtaken):
                async with turn():
                    return await self._read_the_rest(settings.for_reading(), report)
            turn = turns.later

    async def _read_the_rest(
        self, settings: Settings, report: Callable[[Status], None] | None
    ) -> None:
        session, document = self.runner.session, self.document
        snapshot, edited = document.now, []

        async def mark(proposal: Proposal) -> None:
            self._require_open()
            passage = document.take(proposal, snapshot)
            if passage:
                session.publish(document)
                session.refresh_lenses()
            if passage and proposal.key:
                self.passages.add(passage.id)
            elif proposal.key:
                edited.append(Skipped(proposal.name, proposal.whole, "It was edited meanwhile."))
            self.runner.turns.give_way()

        self._require_open()
        spans = [document.stretch(e, self.since) for e in self.spans or ()] or [snapshot.whole]
        order = order_for("check", settings, document, snapshot, spans=spans, known=self._known())
        self.skipped = [*(await self.runner.run(order, report, mark)).skipped, *edited]

    def _known(self) -> list[Known]:
        return [
            Known(span=each.whole, key=None if about.origin == "written" else about.key)
            for each in self.document.marks.passages
            if each.whole and (about := each.proposal).origin != "stressed"
            if each.id in self.passages or not self.is_asked_for
        ]

    def _require_open(self) -> None:
        if not self.runner.session.documents.holds(self.document):
            raise Closed("The document was closed, so checking it has stopped.")
