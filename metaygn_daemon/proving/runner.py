"""Runs commands on contents, or finds in the cache that they have run."""

import hashlib
import os
import re
import shlex
import time
from collections.abc import Callable
from functools import cached_property

from metaygn_daemon import __version__
from metaygn_daemon.model.checks import DeclaredChecks
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.events import Place
from metaygn_daemon.model.proof import CheckCommand
from metaygn_daemon.proving import commands, sandbox
from metaygn_daemon.proving.copy import Copy
from metaygn_daemon.proving.request import Request
from metaygn_daemon.proving.runs import Run, read_run
from metaygn_daemon.proving.scratch import Finished, Scratch
from metaygn_daemon.proving.store import RunCache
from metaygn_daemon.proving.surroundings import Surroundings
from metaygn_daemon.proving.variants import Files, Variants
from metaygn_daemon.store.home import Home
from metaygn_daemon.workspace.history import History

Progress = Callable[[str], None]  # told what is about to happen


class CannotRunError(MetaygnError):
    code = "cannot_run"


class Runner:
    def __init__(
        self,
        home: Home,
        request: Request,
        history: History,
        scratch: Scratch,
        declared: DeclaredChecks,
        progress: Progress,
    ) -> None:
        self._home, self._request, self._options = home, request, request.options
        self._scratch, self._declared, self._progress = scratch, declared, progress
        self._root, self._cache = history.root, RunCache(history.store)
        self._surroundings = Surroundings(history)
        self._runs: dict[str, list[Run]] = {}
        self.variants = Variants(history, request.start, request.snapshot, self._surroundings)
        self.isolated = request.options.isolate and not sandbox.why_unavailable()
        self.check_seconds = 0.0

    def runs(self, command: CheckCommand, files: Files, what: str, times: int = 1) -> list[Run]:
        """All the runs that there have been on this content, which are at least that many."""
        key = RunCache.key(self._conditions, command, _digest(files))
        if key not in self._runs:
            self._runs[key] = [] if self._options.fresh else self._cache.get(key)
        runs = self._runs[key]
        while len(runs) < times:
            self._progress(f"{what}, again" if runs else what)
            runs.append(self._run(command, files))
            self._cache.put(key, runs)
        return list(runs)

    @cached_property
    def _conditions(self) -> str:
        variables = [os.environ.get(name) for name in commands.TOOL_VARIABLES]
        versions = self._surroundings.versions()
        return RunCache.key(__version__, self.isolated, self._options.network, variables, versions)

    @cached_property
    def _copy(self) -> Copy:
        folder = f"{self._scratch.folder}/copy/{os.path.basename(self._root)}"
        return Copy(folder, self._surroundings, self.variants.read, isolated=self.isolated)

    def _run(self, command: CheckCommand, files: Files) -> Run:
        project = self._request.project
        place = Place(
            os.path.normpath(os.path.join(project, command.folder)), project, os.path.expanduser("~")
        )
        line = commands.naming_its_tests(command.line, place, self._declared)
        self._copy.show(files)
        if not os.path.isdir(f"{self._copy.folder}/{command.folder}"):
            return read_run(command.line, f"cd: {command.folder}: No such folder", 1, place, self._declared)
        began = time.monotonic()
        try:
            run = self._in_sandbox if self.isolated else self._in_plain_copy
            output, exit_code = run(line, command.folder)
        finally:
            self.check_seconds += time.monotonic() - began
        return read_run(command.line, output, exit_code, place, self._declared)

    def _in_sandbox(self, line: str, folder: str) -> Finished:
        variables = commands.variables_for(os.environ, "/tmp")
        wrapper = sandbox.wrapper(
            self._copy,
            self._root,
            self._home,
            self._scratch.folder,
            line,
            variables,
            network=self._options.network,
        )
        argv = [*wrapper, "--chdir", os.path.normpath(f"{self._root}/{folder}"), *_shell(line)]
        finished = self._scratch.run(argv, "/", variables, self._options.time_limit)
        if finished.exit_code and finished.output.startswith("bwrap: "):
            raise CannotRunError(finished.output.strip())
        return finished

    def _in_plain_copy(self, line: str, folder: str) -> Finished:
        copy, temporary = self._copy.folder, f"{self._scratch.folder}/tmp"
        os.makedirs(temporary, exist_ok=True)
        spellings = "|".join(map(re.escape, {self._root, self._request.project}))
        project_path = re.compile(rf"(?<![\w./-])(?:{spellings})(?![\w.-])")
        variables = commands.variables_for(os.environ, temporary)
        imports = [os.path.join(copy, path) for path in self._surroundings.editable_installs()]
        imports += project_path.sub(lambda _: copy, variables.get("PYTHONPATH", "")).split(os.pathsep)
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, imports))
        variables["GIT_CEILING_DIRECTORIES"] = self._scratch.folder
        # A path with a space in it, as under "Application Support", would split an unquoted word.
        spelt = copy if shlex.quote(copy) == copy else os.path.relpath(copy, os.path.join(copy, folder))
        argv = _shell(project_path.sub(lambda _: spelt, line))
        output, exit_code = self._scratch.run(
            argv, os.path.join(copy, folder), variables, self._options.time_limit
        )
        return Finished(output.replace(copy, self._root), exit_code)


def _digest(files: Files) -> str:
    return hashlib.sha256(os.fsencode("\0".join(sorted(map("\0".join, files.items()))))).hexdigest()


def _shell(line: str) -> list[str]:
    return ["bash", "-o", "pipefail", "-c", line]
