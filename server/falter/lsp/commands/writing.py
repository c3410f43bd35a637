"""`falter.generate`, `falter.regenerate` and `falter.apply`."""

from contextlib import suppress
from difflib import unified_diff

from falter import targets
from falter.errors import FalterError
from falter.lsp.commands.argument import Argument
from falter.lsp.commands.runner import Runner, Token, order_for
from falter.lsp.offers import Landing, Offer, Target, require_edits
from falter.lsp.progress import report_progress
from falter.lsp.supervisor import Overtaken
from falter.lsp.worker.messages import Done, Proposal, Verb
from falter.settings import Settings
from falter_anchors.positions import decode, encode, readable


class Writing:
    def __init__(self, runner: Runner) -> None:
        self._runner, self._session = runner, runner.session
        self._offers: dict[int, Offer] = {}

    async def write(self, verb: Verb, argument: Argument, token: Token) -> object:
        session, turns = self._session, self._runner.turns
        document = session.documents.require(argument.uri)
        if targets.is_declaration_file(document.uri):
            raise FalterError(
                "The functions of a declaration file are meant to be empty. "
                f"Use a {document.language.suffixes[0]} file."
            )
        if not argument.preview:
            require_edits(session)
        target = Target.at(verb, document, argument.offset_in(document.now.lines))
        settings = await session.settings_for_job(document.uri)
        async with turns.first():
            # A job that had to wait its turn starts from what the jobs before it have left.
            shift = target.shift()
            if shift is None:
                raise FalterError(f"{target.task.name} has changed since. Run the command again.")
            target = Target.at(verb, document, min(target.offset, target.task.span.end) + shift)
            landing = Landing(session, target)
            with suppress(Overtaken):
                done = await self._ask(landing, settings, argument, token)
                if argument.preview:
                    return self._preview(target, done)
                if done.objection:
                    session.show(done.objection)
                    return {"applied": False, "message": done.objection}
                await landing.land(done.proposals[0])
                return {"applied": True}
        # The code is in, but its evidence gave way. Writing is greedy, so the job can run again.
        while True:
            with suppress(Overtaken):
                async with turns.later():
                    done = await self._ask(landing, settings, argument, None)
                    await landing.land(done.proposals[0])
                    return {"applied": True}

    async def apply(self, argument: Argument, token: Token) -> object:
        if argument.id not in self._offers:
            raise FalterError("That candidate is no longer on offer. Regenerate again.")
        await self._offers[argument.id].apply(self._session)
        self._session.refresh_lenses()
        return {"applied": True}

    async def _ask(
        self, landing: Landing, settings: Settings, argument: Argument, token: Token
    ) -> Done:
        session, target = self._session, landing.target
        document, is_again = target.document, landing.offer is not None

        def stream(text: bytes, done: bool = False) -> None:
            span = document.follow(target.task.span, target.snapshot)
            if target.verb == "generate" and not landing.offer and (span or done):
                where = (
                    document.now.range(span) if span else target.snapshot.range(target.task.span)
                )
                session.notify(
                    "stream", uri=document.uri, range=where, text=readable(text), done=done
                )

        async def on_early(proposal: Proposal) -> None:
            if argument.preview:
                return
            stream(b"", done=True)
            if not is_again:
                await landing.land(proposal)
            self._runner.turns.give_way()

        hint = encode(argument.hint or "")
        order = order_for(
            target.verb, settings, document, target.snapshot, offset=target.offset, hint=hint
        )
        async with report_progress(session, token) as report:
            try:
                return await self._runner.run(order, report, on_early, stream)
            finally:
                stream(b"", done=True)

    def _preview(self, target: Target, done: Done) -> object:
        offers = [Offer(target, each) for each in done.proposals]
        self._offers = {offer.id: offer for offer in offers}
        answer: dict[str, object] = {"candidates": [self._candidate(each) for each in offers]}
        return answer | {"message": done.objection} if done.objection else answer

    def _candidate(self, offer: Offer) -> dict[str, object]:
        now, edit, about = offer.target.document.now, offer.placed(self._session), offer.proposal
        result = edit.apply(now.source)
        old, new = (readable(each).split("\n") for each in (now.source, result))
        return {
            "id": offer.id,
            "range": now.range(edit.span),
            "newText": decode(edit.text),
            "text": decode(result),
            "diff": "\n".join([*unified_diff(old, new, lineterm="", n=2)][2:]),
            "summary": about.summary,
            "grounds": about.grounds,
            "isBetter": about.is_better,
            "followsHint": about.follows_hint,
            "risk": about.risk,
        }
