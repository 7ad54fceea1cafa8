"""Which edits change the code, so that checks have to run again."""

import posixpath
import re
from collections import Counter

from metaygn_daemon.checks.file_roles import is_code, is_prose, is_test_file
from metaygn_daemon.model.events import EditKind, FileEdit, Place
from metaygn_daemon.shell.script import Action, Script

_BY_PRODUCTS = (".bak", ".backup", ".diff", ".log", ".orig", ".out", ".patch", ".rej", ".tmp", "patch.txt")
_SAVED_OUTPUT = (".csv", ".html", ".json", ".jsonl", ".txt", ".xml")
_HOUSEKEEPING = re.compile(
    r"(?:^|/)\.(?:changeset|claude|codex|cursor|dockerignore|editorconfig|env\.example|gemini|git|gitattributes"
    r"|github|gitignore|gitlab-ci\.yml|husky|idea|opencode|vscode)(?:/|$)"
)
_BUILT = re.compile(
    r"(?:^|/)(?:node_modules|__pycache__|\.(?:\w*_?cache|next|nuxt|svelte-kit|turbo|venv))(?:/|$)"
    r"|(?:^|/)(?:bin|build|coverage|dist|out|playwright-report|target|test-results|tmp)(?:/\*)?$"
    r"|\.(?:pyc|test|tsbuildinfo)$"
)
_TEMPORARY = ("/tmp/", "/var/", "/private/", "/dev/")
_HASH_COMMENT = re.compile(r"\s*(?:$|#+(?:\s|$))")
_SLASH_COMMENT = re.compile(r"\s*(?:$|(?://+|/\*+|\*/?)(?:\s|$))")
_BLOCK_COMMENT = re.compile(r"^[ \t]*+/\*(?:[^*]++|\*(?!/))*+", re.MULTILINE)
_WITH_HASH_COMMENTS = (".py", ".pyi", ".rb", ".sh", ".toml", ".yaml", ".yml", ".cfg", ".ex", ".exs", "file")
_TOKEN = re.compile(r"\w+|[-+*/%<>=!&|^~]")
_DIRECTIVE = re.compile(r"@ts-|-disable|[-:] ?ignore|noqa|nolint|pragma|pylint:")
_READ_BY_TOOLS = re.compile(r"requirements|constraints|CMakeLists|robots")
_PRINTING = re.compile(
    r"[\s\\]*(?:print(?:ln|f)?!?\(|console\.\w+\(|fmt\.F?[Pp]rint|t\.Logf?\(|log(?:ger|ging)?\.\w+\(|"
    r"dbg!|eprintln!|System\.(?:out|err)\.|puts |var_dump\()"
)
_SED_INSERTION = re.compile(r"(?:\d+|/[^/]*/) ?[ai](.*)", re.DOTALL)
_LONGEST_COMPARED = 400_000  # characters


def is_incidental(edit: FileEdit, script: Script, path: str) -> bool:
    """Prose, saved output, and the settings of git, CI and editors. `path` is relative to the project."""
    if is_prose(edit.path) or path.endswith(_BY_PRODUCTS) or _HOUSEKEEPING.search(_in_worktree(path)):
        return True
    if _is_note(path):
        return True
    is_saved = any(command.output_file == edit.path for command in script.commands)
    return is_saved and edit.new is None and path.endswith(_SAVED_OUTPUT)


def removes_build_output(edit: FileEdit, script: Script, path: str) -> bool:
    if edit.kind is not EditKind.DELETE:
        return False
    name = posixpath.basename(path)
    is_binary = name.islower() and "." not in name and "*" not in name
    return bool(_BUILT.search(path)) or (
        is_binary
        and any(e.path == edit.path and e.action is Action.DELETE and not e.recursive for e in script.effects)
    )


def is_throwaway(path: str, place: Place) -> bool:
    """Of a file outside the project. The others may be in another worktree or repository."""
    return path.startswith((*_TEMPORARY, f"{place.home}/."))


def only_rewords_comments(edit: FileEdit) -> bool:
    if edit.old is None or edit.new is None or len(edit.old) + len(edit.new) > _LONGEST_COMPARED:
        return False
    old, new = (_read_by_tools(text, edit) for text in (edit.old, edit.new))
    return old == new and edit.old != edit.new


def only_changes_layout(edit: FileEdit) -> bool:
    """Of a formatter's edit. It may move imports, and change quotes, brackets and commas."""
    if edit.change is None:
        return True
    if edit.old is None or edit.new is None:
        return False
    return Counter(_TOKEN.findall(edit.old)) == Counter(_TOKEN.findall(edit.new))


def is_probe(edit: FileEdit) -> bool:
    """Reverting a file, or only adding and removing print statements, is a way of looking, not a fix."""
    if edit.kind is EditKind.REVERT:
        return True
    if edit.kind is EditKind.WRITE and edit.old is None:
        return False
    if edit.kind is EditKind.DELETE:
        return False
    lines = [line for line in _changed_lines(edit) if line.strip()]
    return bool(lines) and all(map(_PRINTING.match, lines))


def _changed_lines(edit: FileEdit) -> set[str]:
    if edit.new is not None:
        return set((edit.old or "").splitlines()) ^ set(edit.new.splitlines())
    inserted = _SED_INSERTION.match(edit.patch or "")
    if inserted is None:
        return set()
    return set(inserted[1].replace("\\\n", "\n").splitlines())


def _read_by_tools(text: str, edit: FileEdit) -> list[str]:
    """The lines that are no comments. In a whole file, a leading `*` outside a comment multiplies."""
    lines = text.splitlines()
    if edit.path.endswith(_WITH_HASH_COMMENTS):
        return [line for line in lines if not _HASH_COMMENT.match(line) or _DIRECTIVE.search(line)]
    in_blocks = {line.strip() for block in _BLOCK_COMMENT.findall(text) for line in block.splitlines()}

    def is_comment(line: str) -> bool:
        if not _SLASH_COMMENT.match(line) or _DIRECTIVE.search(line):
            return False
        may_multiply = line.lstrip().startswith("* ") and edit.change is not None
        return not may_multiply or line.strip() in in_blocks

    return [line for line in lines if not is_comment(line)]


def _is_note(path: str) -> bool:
    """Plain text at the top of the project, or anything but code among its notes and docs."""
    folder, _, name = path.rpartition("/")
    if is_code(path) or is_test_file(path) or _READ_BY_TOOLS.search(name):
        return False
    if not folder:
        return name.endswith(".txt")
    return folder.partition("/")[0] in ("doc", "docs", "notes")


def _in_worktree(path: str) -> str:
    """Claude Code keeps whole checkouts among its settings."""
    return path.rpartition(".claude/worktrees/")[2]
