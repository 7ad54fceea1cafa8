"""What is to be proved, and under what conditions."""

from msgspec import Struct

from metaygn_daemon.model.proof import CheckCommand


class Options(Struct, frozen=True, kw_only=True):
    network: bool = False
    time_limit: float = 600  # in seconds, of each run
    runs: int = 2  # of the present content, to find flaky tests
    isolate: bool = True  # where bubblewrap works
    fresh: bool = False  # use no earlier run


USUAL_OPTIONS = Options()


class SeenRun(Struct, frozen=True):
    """How a command went when the agent ran it on the present content."""

    command: CheckCommand
    passed: bool
    failing: tuple[str, ...] = ()


class Request(Struct, frozen=True, kw_only=True):
    project: str
    session_id: str
    commands: tuple[CheckCommand, ...]
    start: str  # a snapshot's name
    snapshot: str
    options: Options = USUAL_OPTIONS
    seen: tuple[SeenRun, ...] = ()
    to_fix: tuple[str, ...] = ()  # the signatures of failures that the session has taken up
    automatic: bool = False  # nobody is asked, so only what is approved runs, and only in isolation
    thorough: bool = True  # otherwise only enough is run to tell the result
