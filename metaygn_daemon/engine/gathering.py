"""Look up all that the core needs for a live event. Each source adds its part to the facts."""

from msgspec import structs

from metaygn_daemon.engine import facts, stakes
from metaygn_daemon.engine.check_facts import CheckFacts
from metaygn_daemon.engine.commits import with_commits
from metaygn_daemon.engine.credentials import Credentials
from metaygn_daemon.engine.engine import Engine
from metaygn_daemon.engine.failed_edits import with_mismatches
from metaygn_daemon.engine.memories import Memories
from metaygn_daemon.engine.proofs import Proofs
from metaygn_daemon.engine.snapshots import Snapshots
from metaygn_daemon.engine.survey import Survey
from metaygn_daemon.engine.texts import with_texts
from metaygn_daemon.loop.context import Facts
from metaygn_daemon.model.events import Event, Place, ToolCall
from metaygn_daemon.model.session import Session


class Gatherer:
    def __init__(self, engine: Engine, snapshots: Snapshots, memories: Memories) -> None:
        self._engine, self._snapshots, self._memories = engine, snapshots, memories
        self._checks = CheckFacts()
        self._proofs = Proofs(snapshots.home)
        self._credentials = Credentials(engine, snapshots.home)

    async def gather(
        self, session: Session, event: Event, place: Place, survey: Survey, deadline: float
    ) -> Facts:
        await self._credentials.learn(session, event, survey)
        found = facts.gather(session, event)
        found = await self._with_workspace(found, session, event, survey)
        found = await self._checks.add_to(found, session, event, place)
        if event.results:
            found = await with_commits(found, session)
            found = await with_mismatches(found, session, event)
        if event.call and survey.losses:
            found = await self._with_stakes(found, session, event.call, survey)
        found = await with_texts(found, session, event, self._snapshots)
        found = await self._memories.add_to(found, session, event)
        found = self._engine.with_reported_edits(session, found)
        return await self._proofs.add_to(found, session, event, deadline)

    async def close(self) -> None:
        await self._proofs.close()

    async def _with_workspace(self, found: Facts, session: Session, event: Event, survey: Survey) -> Facts:
        if not self._snapshots.covers(session):
            return found
        seen = await self._snapshots.observe(session, event, survey)
        if seen.facts and seen.facts.changes:
            await self._credentials.learn_from_changes(session, seen.facts.changes)
        return structs.replace(found, workspace=seen.facts, warning=found.warning or seen.warning)

    async def _with_stakes(self, found: Facts, session: Session, call: ToolCall, survey: Survey) -> Facts:
        settings = self._engine.world.settings.snapshots
        at_stake = await stakes.gather(survey.losses, session, call, self._snapshots, settings)
        return structs.replace(found, stakes=stakes.without_ended_sessions(at_stake, self._engine.journal))
