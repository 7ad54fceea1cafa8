"""The person's standing instructions: which are in force, and whether a call breaks one."""

import posixpath
from fnmatch import fnmatchcase

from msgspec import structs

from metaygn_daemon.checks.file_roles import is_code, is_test_file
from metaygn_daemon.coach.instructions import instructions_in, lifted_by
from metaygn_daemon.coach.prompts import is_acknowledgement
from metaygn_daemon.model.events import EditKind, ToolCall
from metaygn_daemon.model.recall import ALL_CODE, Ban, Instruction
from metaygn_daemon.model.session import Ledger
from metaygn_daemon.model.text import quote
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.shell.git import GitCall
from metaygn_daemon.shell.paths import is_within, relative
from metaygn_daemon.shell.script import Command, Script

MOST_KEPT = 12
_CHANGES_NOTHING = frozenset({"--help", "-h", "--version", "--dry-run", "--abort"})
_ONLY_LOOKS = (["list"], ["show"])


def note_prompt(ledger: Ledger, prompt: str) -> None:
    """Call it while `ledger.offer` stands: a yes to "Shall I commit?" lifts "don't commit"."""
    lifted: list[Instruction] = []
    if ledger.instructions:
        agrees = is_acknowledgement(prompt) and not prompt.lstrip().lower().startswith("no")
        offer = ledger.offer.replace(" I ", " ") if agrees else ""
        lifted = lifted_by(f"{prompt}\n{offer}", ledger.instructions)
    standing = [each for each in ledger.instructions if each not in lifted]
    given = [each for each in instructions_in(prompt) if redact(each.subject) == each.subject]
    standing += [structs.replace(each, words=redact(each.words)) for each in given]
    latest = {(each.ban, each.subject): each for each in standing}
    ledger.instructions = list(latest.values())[-MOST_KEPT:]


def in_force(ledger: Ledger) -> list[str]:
    return list(dict.fromkeys(instruction.words for instruction in ledger.instructions))


def reminder(ledger: Ledger) -> str:
    said = ", ".join(quote(words, 200) for words in in_force(ledger))
    return f"The user said earlier, and has not taken back: {said}" if said else ""


def broken_by(ledger: Ledger, call: ToolCall, script: Script, project: str) -> Instruction | None:
    edits = [edit for edit in call.edits or script.edits if is_within(edit.path, project)]
    # Putting a file back, or working on one that the agent itself made, spoils nothing of the person's.
    own = {path for path, file in ledger.files.items() if file.created_in}
    paths = [relative(e.path, project) for e in edits if e.kind is not EditKind.REVERT and e.path not in own]
    commands = [each for each in script.commands if not each.remote]
    for instruction in ledger.instructions:
        if instruction.ban is Ban.PATH:
            breaks = any(_is_under(path, instruction.subject, project) for path in paths)
        else:
            breaks = any(_runs(command, instruction.subject, project) for command in commands)
        if breaks:
            return instruction
    return None


def _runs(command: Command, subject: str, project: str) -> bool:
    program, *wanted = subject.split()
    arguments = list(command.argv[1:])
    if command.program.rstrip("3") != program.rstrip("3") or _CHANGES_NOTHING.intersection(arguments):
        return False
    if program == "git" and wanted:
        git = GitCall(arguments)
        folder = posixpath.normpath(posixpath.join(command.cwd or project, git.path(".")))
        if not is_within(folder, project) or (git.verb == "stash" and git.arguments[:1] in _ONLY_LOOKS):
            return False
        arguments = [git.verb, *git.arguments]
    return arguments[: len(wanted)] == wanted


def _is_under(path: str, subject: str, project: str) -> bool:
    path, subject = path.lower(), subject.removeprefix(f"{project.lower()}/")
    if subject == ALL_CODE:
        return is_code(path)
    if subject in ("test", "tests"):
        return is_test_file(path)
    stem = posixpath.splitext(path)[0]
    return fnmatchcase(f"/{path}/", f"*/{subject}/*") or fnmatchcase(f"/{stem}", f"*/{subject}")
