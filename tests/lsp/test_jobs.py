import asyncio
from contextlib import suppress

from falter.lsp.jobs import Scheduler
from falter.lsp.supervisor import Preempted, Supervisor


async def test_background_work_goes_on_after_a_waiting_command_is_cancelled():
    scheduler = Scheduler(Supervisor(on_death=print))

    async def command():
        async with scheduler.foreground():
            pass

    async with scheduler.background():
        waiting = asyncio.create_task(command())
        await asyncio.sleep(0)
        waiting.cancel()
    granted = 0
    for _ in range(5):
        with suppress(Preempted):
            async with scheduler.background():
                granted += 1
    assert granted == 5 and waiting.cancelled()
