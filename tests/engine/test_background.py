import asyncio

import pytest

from metaygn_daemon.engine.background import Background
from metaygn_daemon.engine.engine import Answer
from metaygn_daemon.engine.live import Hooks
from metaygn_daemon.engine.memories import Memories
from metaygn_daemon.engine.snapshots import Snapshots
from metaygn_daemon.model.events import Event, EventKind
from metaygn_daemon.store.home import Home
from tests.agent import Agent, Loop

STOP = Event(client="claude-code", name="Stop", kind=EventKind.STOP, session_id="s1")


@pytest.mark.parametrize("turns", range(4))
def test_background_work_that_was_just_woken_still_ends_when_the_daemon_stops(turns):
    loop = Loop()
    loop.engine.trajectories = None
    Agent(loop).prompt()

    async def scenario():
        snapshots = Snapshots(Home.locate(), loop.engine.world.settings.snapshots)
        hooks = Hooks(
            loop.engine, None, snapshots, Memories(loop.engine, loop.connection, Home.locate(), None)
        )
        background = Background(loop.engine, hooks, loop.connection)
        task = asyncio.create_task(background.run())
        await asyncio.sleep(0.05)  # until it waits for work
        background.hear(loop.session(), STOP, Answer(None, {}, task_ended=True), 0)
        for _ in range(turns):
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task], timeout=10)
        assert task.cancelled()

    asyncio.run(scenario())
