import asyncio

import pytest

from metaygn_daemon.engine.background import Background
from tests.agent import Agent, Loop


@pytest.mark.parametrize("turns", range(4))
def test_chores_that_were_just_woken_still_end_when_the_daemon_stops(turns):
    loop = Loop()
    loop.engine.trajectories = None
    Agent(loop).prompt()

    async def scenario():
        chores = Background(loop.engine, loop.connection)
        task = asyncio.create_task(chores.run())
        await asyncio.sleep(0.05)  # until it waits for work
        chores.catch_up(loop.session())
        for _ in range(turns):
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task], timeout=10)
        assert task.cancelled()

    asyncio.run(scenario())
