"""An episode's states, and all the ways from one to another.

An episode opens when a check fails. While it is open, it is in one state on each of four tracks, which
move independently. It closes, once and for good, when none of its failures is left or when its task ends.

    Is the agent working on it?      OPEN, EXAMINED or SET_ASIDE
    Does it still fail?              FAILING or IN_DOUBT
    Do other tests pass meanwhile?   OTHERS_UNKNOWN or OTHERS_PASS
    Who is hearing about it?         COACHED or ESCALATED

The rest of the code reports what happened with `signal`, and asks with `is_in`.
"""

from enum import StrEnum, auto

from metaygn_daemon.model.session import OpenEpisode


class State(StrEnum):
    """A state is stored as the flag of its name. A track's first has none, and holds when no other does."""

    OPEN = "open"
    EXAMINED = "examined"  # the agent has read a file that the failure names
    SET_ASIDE = "set_aside"  # a commit or a request came since it last failed, and nothing was about it
    FAILING = "failing"
    IN_DOUBT = "in_doubt"  # since it last failed, it may have passed in a run that we could not read
    OTHERS_UNKNOWN = "others_unknown"
    OTHERS_PASS = "others_pass"  # since it last failed, other tests have run and passed
    COACHED = "coached"
    ESCALATED = "escalated"  # the person has been called in, so the agent hears no more of it


class Signal(StrEnum):
    FILE_READ = auto()  # a file that the failure names
    FILE_EDITED = auto()
    MOVED_ON = auto()  # a commit, or a new request
    FAILED_AGAIN = auto()
    UNREAD_RUN = auto()
    OTHER_TESTS_PASSED = auto()
    PERSON_CALLED = auto()
    REPEATS_GONE = auto()  # none of its present failures has survived an attempt


TRACKS = (
    (State.OPEN, State.EXAMINED, State.SET_ASIDE),
    (State.FAILING, State.IN_DOUBT),
    (State.OTHERS_UNKNOWN, State.OTHERS_PASS),
    (State.COACHED, State.ESCALATED),
)

# A state that a signal's row does not name stays as it is.
TRANSITIONS = {
    Signal.FILE_READ: {State.OPEN: State.EXAMINED, State.SET_ASIDE: State.EXAMINED},
    Signal.FILE_EDITED: {State.SET_ASIDE: State.OPEN},
    Signal.MOVED_ON: {State.OPEN: State.SET_ASIDE, State.EXAMINED: State.SET_ASIDE},
    Signal.FAILED_AGAIN: {
        State.SET_ASIDE: State.OPEN,
        State.IN_DOUBT: State.FAILING,
        State.OTHERS_PASS: State.OTHERS_UNKNOWN,
    },
    Signal.UNREAD_RUN: {State.FAILING: State.IN_DOUBT},
    Signal.OTHER_TESTS_PASSED: {State.OTHERS_UNKNOWN: State.OTHERS_PASS},
    Signal.PERSON_CALLED: {State.COACHED: State.ESCALATED},
    Signal.REPEATS_GONE: {State.ESCALATED: State.COACHED},
}

_TRACK_OF = {state: track for track in TRACKS for state in track}


def signal(episode: OpenEpisode, what: Signal) -> None:
    for source, target in TRANSITIONS[what].items():
        if is_in(episode, source):
            for state in _TRACK_OF[target][1:]:
                setattr(episode, state, state is target)


def can_take(episode: OpenEpisode, what: Signal) -> bool:
    """Whether the signal would change anything, for callers to whom detecting it is costly."""
    return any(is_in(episode, source) for source in TRANSITIONS[what])


def is_in(episode: OpenEpisode, state: State) -> bool:
    first, *flagged = _TRACK_OF[state]
    if state is first:
        return not any(getattr(episode, other) for other in flagged)
    return bool(getattr(episode, state))
