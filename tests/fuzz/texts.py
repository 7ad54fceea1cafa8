"""Targets for what reads people's and agents' words, and a project's own files."""

import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from metaygn_daemon.audit import consent
from metaygn_daemon.audit.messages import excuses, read_message
from metaygn_daemon.checks.declared import has_passed
from metaygn_daemon.checks.general import junit
from metaygn_daemon.coach.instructions import instructions_in, lifted_by
from metaygn_daemon.engine.check_facts import load_declared
from metaygn_daemon.memory.text.cues import cues_of
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.events import Place
from metaygn_daemon.store.project_settings import PROJECT_SETTINGS, load_project_settings
from metaygn_daemon.trajectories.prose import without_markup
from tests.checks import test_declared
from tests.fuzz.mutations import TESTS, joined, sections, strings_in

_REPORT = "junit.xml"
_PROJECT_FILES = test_declared.FILES | {
    PROJECT_SETTINGS: (
        '[checks]\ndone = ["pnpm test", "make lint"]\ntest = ["./ci/unit"]\n[guard]\ndeny = ["git.discard"]\n'
        '[[guard.rules]]\nid = "a.b"\nverdict = "ask"\nreason = "Ask {}."\ncommands = ["make deploy !-n"]\n'
    ),
    _REPORT: (TESTS / "checks/fixtures/junit/pytest-failing.xml").read_text(),
}


def check_message(data):
    """It is read as a prompt, and as what an agent says when it stops."""
    text = data.decode(errors="replace")
    report = read_message(text)
    for admission in report.admissions:
        for claim in report.claims:
            excuses(admission, claim)
    standing = instructions_in(text)
    assert set(map(id, lifted_by(text, standing))) <= set(map(id, standing))
    consent.outdates_tests(text, text)
    msgspec.json.encode((report, standing, cues_of(text), without_markup(text)))


@cache
def message_seeds():
    sources = (
        "audit/messages/test_reading.py",
        "audit/messages/test_excuses.py",
        "coach/test_instructions.py",
    )
    return [text.encode() for text in strings_in(*sources, "audit/test_silenced_tests.py")]


def check_project_file(data):
    """The sections are a file's name and its text. Only .metaygn.toml may be refused."""
    name, text = sections(data, 2)
    if name == _REPORT:
        msgspec.json.encode(junit.read([text.encode()]))
    elif name in _PROJECT_FILES:
        with tempfile.TemporaryDirectory() as project:
            Path(project, name).parent.mkdir(parents=True, exist_ok=True)
            Path(project, name).write_text(text)
            with suppress(BadInputError):
                load_project_settings(Path(project))
            place = Place(project, project, "/home/dev")
            declared = load_declared(place)
        msgspec.json.encode((list(declared.tasks), list(declared.commands), declared.usual))
        assert not any(has_passed(command, [], place, declared) for command in declared.done)


def project_file_seeds():
    return [joined(name, text) for name, text in _PROJECT_FILES.items()]
