"""Following one simple command through its wrappers to the program that does the work."""

import posixpath
import re
from collections.abc import Callable

from msgspec.structs import replace

from metaygn_daemon.shell.file_commands import effects_of, in_place
from metaygn_daemon.shell.find_command import Search, search_of
from metaygn_daemon.shell.findings import STEP, Findings
from metaygn_daemon.shell.interpreters import Language, Source, may_name_script, source_in_file, source_of
from metaygn_daemon.shell.options import Options
from metaygn_daemon.shell.other_code import read_other_code
from metaygn_daemon.shell.outputs import output_of
from metaygn_daemon.shell.parallel import parallel_jobs
from metaygn_daemon.shell.paths import name_of, posix_program
from metaygn_daemon.shell.python_code import read_python
from metaygn_daemon.shell.scope import NOTHING, ShellState, Stream, Wiring
from metaygn_daemon.shell.script import Action, Command, Effect
from metaygn_daemon.shell.task_runners import TaskCall, task_call
from metaygn_daemon.shell.windows import cmd, powershell
from metaygn_daemon.shell.windows.launching import windows_variables
from metaygn_daemon.shell.wrappers import Inner, proved_commands, unwrap

_XARGS_VALUED = "-I -J -n -P -L -d -E -s -a --max-args --max-procs --delimiter"
_ONLY_SHOWING = ("--help", "--dry-run", "--dryrun")
_TRANSLATORS = {Language.POWERSHELL: powershell.translate, Language.CMD: cmd.translate}
_SUBSTITUTED = re.compile(r"\s*\$\(([\w.-]+)\)\s*")


class Launcher:
    """`run_shell` is the way back into the shell, for `sh -c` and for commands that inline code starts."""

    def __init__(
        self, findings: Findings, project: str, run_shell: Callable[[str, ShellState, Wiring], Stream]
    ) -> None:
        self._findings, self._project, self._run_shell = findings, project, run_shell

    def launch(self, argv: list[str], scope: ShellState, wiring: Wiring) -> Stream:
        self._findings.spend(STEP // 8 * len(argv) + len(wiring.stdin.text or "") // 16)
        argv = [posix_program(argv[0]), *argv[1:]]
        while inner := unwrap(name_of(argv[0]), argv[1:]):
            self._findings.spend(len(argv))
            argv, scope = [posix_program(inner.argv[0]), *inner.argv[1:]], _scope_of(inner, scope)
            wiring = replace(wiring, assignments=wiring.assignments + inner.assignments)
        program, arguments = name_of(argv[0]), argv[1:]
        for line in proved_commands(argv):
            self._run_shell(line, scope.fork(), Wiring(decides_status=False))
        if program == "xargs":
            return self._xargs(arguments, scope, wiring)
        if program == "parallel":
            return self._parallel(arguments, scope, wiring)
        if task := task_call(program, arguments):
            self._run_task(task, scope, wiring)
        if source := self._source_of(argv, scope):
            return self.interpret(source, argv, scope, wiring)
        self.record(argv, scope, wiring, Stream(origins=_producers(argv[0])))
        if search := search_of(program, arguments):
            self._find(search, scope, wiring)
        if program in ("awk", "gawk") and "system" in (code := " ".join(arguments)):
            self._run_code(Language.SCRIPTING, code, scope)
        self._apply(program, arguments, scope, wiring.stdin)
        if not wiring.keeps_output:
            return NOTHING
        return output_of(argv, wiring.stdin, scope, self._project, self._findings.written)

    def record(self, argv: list[str], scope: ShellState, wiring: Wiring, code: Stream = NOTHING) -> None:
        command = Command(
            program=name_of(argv[0]),
            argv=tuple(argv),
            cwd=scope.cwd,
            stdin=wiring.stdin.literal,
            stdin_file=wiring.stdin.file,
            output_file=wiring.output_file,
            errors_to=wiring.errors_to,
            then=wiring.then,
            decides_status=wiring.decides_status,
            remote=scope.remote,
            captured=wiring.captured,
            assignments=scope.exported + wiring.assignments,
            secrets=wiring.secrets,
            fed_by=wiring.stdin.origins,
            code=code.text,
            code_from=code.origins,
        )
        self._findings.commands.append((command, wiring.piped_to))

    def _source_of(self, argv: list[str], scope: ShellState) -> Source | None:
        if may_name_script(argv[0]):
            script = self._findings.code_in(self._findings.written(argv[0], scope), scope)
            if script.text is not None or script.origins:
                return source_in_file(argv, script.text or "")
        return source_of(name_of(argv[0]), argv[1:])

    def _run_task(self, task: TaskCall, scope: ShellState, wiring: Wiring) -> None:
        for path in task.paths(scope.resolve(task.folder), self._project):
            text = self._findings.code_in(self._findings.written(path, scope), scope).text
            if not text:
                continue
            self._findings.spend(len(text) // 4)
            child = _child_shell(scope, wiring)
            child.scripts += (path,)
            child.enter(posixpath.dirname(path) if task.looks_upwards else task.folder)
            for line in task.lines_in(text):
                self._run_shell(line, child.fork(), replace(wiring, stdin=NOTHING, decides_status=False))
            return

    def _run_in_shell(
        self, source: Source, code: Stream, program: str, scope: ShellState, wiring: Wiring
    ) -> Stream:
        text, child = code.text or "", _child_shell(scope, wiring)
        child.errexit, child.pipefail = source.options.has("-e"), "pipefail" in source.options.values("-o")
        if source.arguments or code.file:
            child.set_arguments(source.arguments)
        if code.file:
            child.scripts += (code.file,)
        if source.file:
            path = scope.resolve(source.file)
            child.variables |= {"0": path, "BASH_SOURCE": path, "psscriptroot": posixpath.dirname(path)}
        if source.language in _TRANSLATORS:
            self._findings.spend(STEP // 4 * len(text))
            text = _TRANSLATORS[source.language](text)
            child.variables = windows_variables(program, scope) | child.variables
        return self._run_shell(text, child, wiring)

    def interpret(self, source: Source, argv: list[str], scope: ShellState, wiring: Wiring) -> Stream:
        code = wiring.stdin
        if source.code is not None:
            code = Stream(source.code, True, _producers(source.code))
        elif source.file is not None:
            code = self._findings.written(source.file, scope)
        reads_input = code is wiring.stdin
        code = self._findings.code_in(code, scope)
        if code.file and any(
            word in _ONLY_SHOWING and word in (code.text or "") for word in source.arguments
        ):
            code = NOTHING  # the script knows the option, and is trusted to honour it as any program is
        if code.text is not None and (source.language is Language.SHELL or source.language in _TRANSLATORS):
            is_substituted = source.language in _TRANSLATORS and bool(code.origins)  # as in `iex (irm URL)`
            if source.file is not None or is_substituted:
                self.record(argv, scope, wiring, Stream(origins=code.origins))
            inner = replace(wiring, stdin=NOTHING) if reads_input else wiring
            return self._run_in_shell(source, code, name_of(argv[0]), scope, inner)
        self.record(argv, scope, wiring, code)
        if source.language is Language.SCRIPTING and source.options.has("-p", "-n", "-i"):
            edits = in_place([code.text or ""], source.arguments)
            for edit in edits:
                self._findings.add(
                    edit if source.options.has("-i") else Effect(Action.READ, edit.path), scope
                )
        elif code.text is not None:
            self._run_code(source.language, code.text, scope)
        return Stream(None, False, (*wiring.stdin.origins[-8:], name_of(argv[0])))

    def _run_code(self, language: Language, code: str, scope: ShellState) -> None:
        self._findings.spend(len(code))
        if language is Language.PYTHON:
            deeds = read_python(code, scope.home)
        else:
            deeds = read_other_code(code, scope.home, backticks_run=language is Language.SCRIPTING)
        for effect in deeds.effects:
            self._findings.add(effect, scope)
        for command in deeds.commands:
            self._run_shell(command, scope.fork(), Wiring(decides_status=False))

    def _apply(self, program: str, arguments: list[str], scope: ShellState, stdin: Stream) -> None:
        def contents(path: str | None) -> str | None:
            return (stdin if path is None else self._findings.written(path, scope)).literal

        for effect in effects_of(program, arguments, contents):
            self._findings.add(effect, scope, (*stdin.origins, program))

    def _find(self, search: Search, scope: ShellState, wiring: Wiring) -> None:
        if search.only_empty:
            return
        for path in search.matches if search.deletes else ():
            self._findings.add(Effect(Action.DELETE, path, recursive=True), scope)
        for command in filter(None, search.commands):
            self._for_each(command, "{}", search.matches, scope, replace(wiring, stdin=Stream()))

    def _xargs(self, arguments: list[str], scope: ShellState, wiring: Wiring) -> Stream:
        options = Options(arguments, _XARGS_VALUED, in_order=True)
        command = options.operands or ["echo"]
        items = (wiring.stdin.text or "").replace("\0", " ").split()
        items = items or [_unknown_item(wiring.stdin)]
        wiring = replace(wiring, stdin=Stream(None, False, wiring.stdin.origins))
        marker = options.value("-I", "-J") or "{}"
        if any(marker in word for word in command):
            return self._for_each(command, marker, items, scope, wiring)
        return self.launch(command + items, scope.fork(), wiring)

    def _parallel(self, arguments: list[str], scope: ShellState, wiring: Wiring) -> Stream:
        piped = (wiring.stdin.text or "").replace("\0", "\n").splitlines() or [_unknown_item(wiring.stdin)]
        wiring = replace(wiring, stdin=Stream(None, False, wiring.stdin.origins))
        output = Stream()
        for job in parallel_jobs(arguments, piped):
            self._findings.spend(STEP + len(job))
            output = self._run_shell(job, scope.fork(), wiring)
        return output

    def _for_each(
        self, command: list[str], marker: str, items: list[str], scope: ShellState, wiring: Wiring
    ) -> Stream:
        output = Stream()
        for item in items:
            self._findings.spend(STEP + sum(len(word) + word.count(marker) * len(item) for word in command))
            output = self.launch([word.replace(marker, item) for word in command], scope.fork(), wiring)
        return output


def _unknown_item(stdin: Stream) -> str:
    return f"$({''.join(stdin.origins[:1])})"


def _producers(code: str) -> tuple[str, ...]:
    """The program behind code that is nothing but a command substitution."""
    found = "$(" in code and _SUBSTITUTED.fullmatch(code)
    return (found[1],) if found else ()


def _child_shell(scope: ShellState, wiring: Wiring) -> ShellState:
    child = scope.fork()
    child.variables.update(assignment.partition("=")[::2] for assignment in wiring.assignments)
    return child


def _scope_of(inner: Inner, outer: ShellState) -> ShellState:
    if not inner.remote and inner.folder is None:
        return outer
    scope = ShellState(None, outer.home, remote=True) if inner.remote else outer.fork()
    if inner.volumes is not None:
        mounts = [volume.split(":") for volume in inner.volumes if ":" in volume]
        scope.mounts = tuple(
            (
                inside.rstrip("/"),
                outer.resolve(outside).rstrip("/")
                if outside.startswith(("/", ".", "$"))
                else f"/var/lib/docker/volumes/{outside}",
            )
            for outside, inside, *_ in mounts
        )
    if inner.folder is not None:
        scope.enter(inner.folder)
    return scope
