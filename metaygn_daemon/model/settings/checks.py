from typing import Annotated

from msgspec import Meta

from metaygn_daemon.model.settings.section import Section

Commands = Annotated[tuple[Annotated[str, Meta(pattern=r"\S", max_length=500)], ...], Meta(max_length=50)]


class CheckSettings(Section, frozen=True):
    """A project's `[checks]`. Naming a command here never lets the daemon run it."""

    done: Commands = ()  # all must pass on the present content
    test: Commands = ()
    build: Commands = ()
    typecheck: Commands = ()
    lint: Commands = ()
