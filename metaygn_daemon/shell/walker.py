"""Stepping through shell code as the shell would, without running anything."""

from collections.abc import Sequence

from msgspec.structs import replace
from tree_sitter import Node

from metaygn_daemon.shell.branches import branches_taken
from metaygn_daemon.shell.builtins import BUILTINS, assign
from metaygn_daemon.shell.findings import STEP, Findings, TooIntricateError
from metaygn_daemon.shell.heredocs import MARKER, Heredoc, lift_heredocs
from metaygn_daemon.shell.launcher import Launcher
from metaygn_daemon.shell.options import Options
from metaygn_daemon.shell.paths import name_of
from metaygn_daemon.shell.reading import hides_values
from metaygn_daemon.shell.scope import WORD_BREAK, ShellState, Stream, Wiring, joined
from metaygn_daemon.shell.script import Action, Command, Effect
from metaygn_daemon.shell.syntax import (
    REDIRECTS,
    Pipeline,
    Stage,
    cost_of_parsing,
    parse,
    pipelines,
    status_roles,
    text_of,
)
from metaygn_daemon.shell.words import Expander, expand_text

DEEPEST_NESTING = 32
LONGEST_PIPED_TO = 16
MOST_SECRETS = 16

_BLOCKS = frozenset(
    {"compound_statement", "do_group", "if_statement", "elif_clause", "else_clause"}
    | {"while_statement", "c_style_for_statement", "case_statement", "case_item", "variable_assignments"}
)
_SIMPLE = frozenset({"command", "declaration_command", "unset_command"})
_SENDERS = frozenset({"nc", "ncat", "netcat", "socat", "curl", "mail", "sendmail"})
_ASIDE = Wiring(decides_status=False)
_SUBSTITUTED = Wiring(decides_status=False, captured=True)


class Walker:
    def __init__(self, findings: Findings, project: str) -> None:
        self._findings = findings
        self._launcher = Launcher(findings, project, self.run)
        self._expander = Expander(self._substitute, findings.spend)
        self._heredocs: dict[str, Heredoc] = {}
        self._functions: dict[str, tuple[Node, dict[str, Heredoc]]] = {}
        self._depth = 0

    def run(self, source: str, scope: ShellState, wiring: Wiring) -> Stream:
        if self._depth > DEEPEST_NESTING:
            raise TooIntricateError(f"it nests more than {DEEPEST_NESTING} shells")
        self._findings.spend(len(source) // 4)
        code, heredocs = lift_heredocs(source.replace(WORD_BREAK, " "))
        self._findings.spend(cost_of_parsing(code, STEP))
        root = parse(code)
        if root is None:
            self._findings.unread = "its syntax is broken"
            return Stream()
        return self._enter(root, heredocs, scope, wiring)

    def _enter(self, node: Node, heredocs: dict[str, Heredoc], scope: ShellState, wiring: Wiring) -> Stream:
        outer, self._heredocs = self._heredocs, heredocs
        self._depth += 1
        output = self._sequence(node.children, scope, wiring)
        self._depth -= 1
        self._heredocs = outer
        return output

    def _sequence(self, nodes: list[Node], scope: ShellState, wiring: Wiring) -> Stream:
        if len(nodes) == 1 and nodes[0].type == "command":  # the usual case, with no status to share out
            output = self._stage(Stage(nodes[0]), scope, wiring)
            return output if output.origins else joined([])
        steps = pipelines(nodes)
        outputs = []
        for step, (is_last, ends_list) in zip(steps, status_roles(steps), strict=True):
            decides = (
                wiring.decides_status and not step.negated and (is_last or (ends_list and scope.errexit))
            )
            then = ";" if step.negated else step.then  # what follows `! a &&` says nothing good of `a`
            output = self._pipeline(step, scope, replace(wiring, decides_status=decides, then=then))
            if output.origins:
                outputs.append(output)
        return outputs[0] if len(outputs) == 1 else joined(outputs)

    def _pipeline(self, pipeline: Pipeline, scope: ShellState, wiring: Wiring) -> Stream:
        *early, last = pipeline.stages
        if not early:
            return self._stage(last, scope, wiring)
        stream = wiring.stdin
        followers: list[list[Command]] = []
        first_effect = len(self._findings.effects)
        for stage in pipeline.stages:
            later: list[Command] = []
            inner = replace(wiring, stdin=stream)
            if stage is not last:
                decides = wiring.decides_status and scope.pipefail
                inner = replace(
                    inner, piped_to=(later, *wiring.piped_to), output_file=None, decides_status=decides
                )
            first = len(self._findings.commands)
            stream = self._stage(stage, scope.fork(), inner, first_effect)
            for command, _ in self._findings.commands[first:][-1:]:
                for commands in followers[-LONGEST_PIPED_TO:]:
                    commands.append(command)
                if followers and (action := _fate_of_input(command.argv)) is not Action.READ:
                    self._findings.divert_reads(first_effect, action)
            followers.append(later)
        return stream

    def _stage(
        self, stage: Stage, scope: ShellState, wiring: Wiring, piped_from: int | None = None
    ) -> Stream:
        """`piped_from` is the number of the first effect of its pipeline."""
        self._findings.spend(STEP + len(scope.variables) // 16)
        node, redirects = stage.node, list(stage.redirects)
        simple = node is None or node.type in _SIMPLE
        first_effect, first_secret = len(self._findings.effects), len(self._expander.secrets)
        argv, assignments = self._words(node, scope, redirects) if node and simple else ([], [])
        if secrets := self._expander.secrets[first_secret:]:
            wiring = replace(wiring, secrets=tuple(secrets[:MOST_SECRETS]))
        if argv and argv[0] in ("export", "env", "eval", "source", "local"):
            self._findings.divert_reads(first_effect, Action.COPY)
        if assignments:
            wiring = replace(wiring, assignments=(*wiring.assignments, *assignments))
        targets: list[tuple[Action, str, bool]] = []
        for redirect in redirects:
            wiring = self._redirect(redirect, scope, wiring, argv, targets)
        if node and not simple:
            output = self._compound(node, scope, wiring)
        else:
            output = self._simple(argv, scope, wiring) if argv else Stream("")
        for action, path, takes_output in targets:
            text = output.literal if takes_output else None
            if takes_output:
                self._findings.redirect_reads(first_effect if piped_from is None else piped_from, path)
            self._findings.add(Effect(action, path, new=text), scope, output.origins)
        return Stream() if any(takes_output for *_, takes_output in targets) else output

    def _words(self, node: Node, scope: ShellState, redirects: list[Node]) -> tuple[list[str], list[str]]:
        argv: list[str] = []
        assignments: list[str] = []
        for child in node.children:
            kind = child.type
            if kind == "variable_assignment":
                (argv or assignments).append(self._assignment(child, scope))
            elif kind in REDIRECTS:
                redirects.append(child)
            elif kind == "subshell":  # as in `time (make)`
                self._compound(child, scope, Wiring())
            elif kind != "comment":
                argv += self._expander.words(child, scope)
        return argv, assignments

    def _assignment(self, node: Node, scope: ShellState) -> str:
        name, operator, *rest = node.children
        first_effect = len(self._findings.effects)
        value = "".join(self._expander.text(part, scope) for part in rest)
        if value != "$(cat)":  # one setting is picked out to be used; a whole file, to be shown or sent
            self._findings.divert_reads(first_effect, Action.COPY)
        if operator.type == "+=":
            gap = WORD_BREAK if rest and rest[0].type == "array" else ""
            value = (scope.lookup(text_of(name)) or "") + gap + value
        return f"{text_of(name)}={value}"

    def _redirect(
        self,
        node: Node,
        scope: ShellState,
        wiring: Wiring,
        argv: list[str],
        targets: list[tuple[Action, str, bool]],
    ) -> Wiring:
        """The grammar counts the words after a redirection as part of it, so they go back to `argv`."""
        parts = node.children
        descriptor = text_of(parts.pop(0)) if parts[0].type == "file_descriptor" else ""
        if len(parts) < 2:
            return wiring
        operator, target = parts[0].type, self._expander.text(parts[1], scope)
        argv += [word for part in parts[2:] for word in self._expander.words(part, scope)]
        if operator == "<<<":
            return replace(wiring, stdin=Stream(target + "\n"))
        if operator == "<":
            return replace(wiring, stdin=self._input(target, scope, argv))
        if (descriptor, operator, target) == ("2", ">&", "1"):
            return replace(wiring, errors_to="&1")
        if operator == "<&" or (operator == ">&" and (target.isdigit() or target == "-")):
            return wiring
        path, takes_output = scope.resolve(target), descriptor in ("", "1")
        if target:
            targets.append((Action.APPEND if ">>" in operator else Action.WRITE, path, takes_output))
        if descriptor == "2":
            return replace(wiring, errors_to=path)
        if operator.startswith("&"):
            wiring = replace(wiring, errors_to="&1")
        return replace(wiring, output_file=path) if takes_output else wiring

    def _input(self, target: str, scope: ShellState, argv: list[str]) -> Stream:
        if target.startswith(MARKER):
            body, expands = self._heredocs.get(target, ("", False))
            self._findings.spend(len(body) // 4)
            if expands:
                body = expand_text(body, scope, lambda code: self._printed(code, scope), self._findings.spend)
            return Stream(body)
        self._findings.add(Effect(_fate_of_input(argv) if argv else Action.READ, target), scope)
        return self._findings.written(target, scope)

    def _simple(self, argv: list[str], scope: ShellState, wiring: Wiring) -> Stream:
        while argv[0] in ("builtin", "command", "time") and len(argv) > 1 and not argv[1].startswith("-"):
            argv = argv[1:]
        name, arguments = argv[0], argv[1:]
        if name == "shift" or name in self._functions:
            self._findings.spend(len(scope.variables.get("@", "")))
        if name in self._functions:
            definition = self._functions.pop(name)  # so that recursion ends
            outer = scope.arguments()
            scope.set_arguments(arguments)
            output = self._enter(*definition, scope, wiring)
            scope.set_arguments(outer)
            self._functions[name] = definition
            return output
        if name == "eval":
            return self.run(" ".join(arguments), scope, wiring)
        if name == "trap":
            return self.run("".join(Options(arguments).operands[:1]), scope.fork(), _ASIDE)
        if name in ("source", ".") and arguments:
            return self._source(argv, scope, wiring)
        if name in BUILTINS:
            self._launcher.record(argv, scope, wiring)
            BUILTINS[name](arguments, scope, wiring.stdin)
            lists_variables = name in ("set", "export", "declare") and arguments[:1] in ([], ["-p"])
            return Stream(None, False, (name,)) if lists_variables else Stream()
        return self._launcher.launch(argv, scope, wiring)

    def _source(self, argv: list[str], scope: ShellState, wiring: Wiring) -> Stream:
        code = wiring.stdin if argv[1] == "/dev/stdin" else self._findings.written(argv[1], scope)
        code = self._findings.code_in(code, scope)
        self._launcher.record(argv, scope, wiring, Stream(origins=code.origins))
        if not code.text:
            return Stream()
        outer = scope.scripts
        if code.file:
            scope.scripts += (code.file,)
        output = self.run(code.text, scope, wiring)
        scope.scripts = outer
        return output

    def _compound(self, node: Node, scope: ShellState, wiring: Wiring) -> Stream:
        kind = node.type
        if kind == "variable_assignment":
            assign(self._assignment(node, scope), scope)
        elif kind == "subshell":
            return self._sequence(node.children, scope.fork(), wiring)
        elif kind == "for_statement":
            return self._loop(
                node, scope, replace(wiring, decides_status=wiring.decides_status and scope.errexit)
            )
        elif kind == "while_statement" and wiring.stdin.text:
            return self._each_line(node, scope, wiring)
        elif kind == "function_definition":
            self._define(node, scope)
        elif kind in _BLOCKS:
            plain = kind in ("compound_statement", "do_group")
            children = node.children
            if scope.scripts:
                self._findings.spend(len(scope.variables.get("@", "")))
                children = branches_taken(
                    node, lambda word: self._expander.text(word, scope), scope.arguments()
                )
            return self._sequence(children, scope, wiring if plain else replace(wiring, decides_status=False))
        else:
            self._expander.text(node, scope)
        return Stream()

    def _define(self, node: Node, scope: ShellState) -> None:
        """In a command line the body is read at once too, as not every call of it can be followed.

        A script may define many functions that this run has no use for.
        """
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name and body:
            if not scope.scripts:
                self._enter(body, self._heredocs, scope.fork(), _ASIDE)
            self._functions[text_of(name)] = (body, self._heredocs)

    def _loop(self, node: Node, scope: ShellState, wiring: Wiring) -> Stream:
        variable, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        if not (variable and body):
            return Stream()
        name = text_of(variable)
        items = [
            word
            for part in node.children_by_field_name("value")
            for word in self._expander.words(part, scope)
        ]
        outputs = []
        for item in items or [f"${name}"]:
            self._findings.spend((body.end_byte - body.start_byte) // 4)
            scope.variables[name] = item
            outputs.append(self._sequence(body.children, scope, wiring))
        return joined(outputs)

    def _each_line(self, node: Node, scope: ShellState, wiring: Wiring) -> Stream:
        """`while read` over known input."""
        outputs = []
        for line in (wiring.stdin.text or "").splitlines():
            self._findings.spend((node.end_byte - node.start_byte) // 4)
            one = replace(wiring, stdin=replace(wiring.stdin, text=line), decides_status=False)
            outputs.append(self._sequence(node.children, scope, one))
        return joined(outputs)

    def _substitute(self, node: Node, scope: ShellState) -> str:
        children = node.children
        if len(children) == 3 and children[1].type == "file_redirect":  # $(< file)
            self._redirect(children[1], scope, Wiring(), ["cat"], [])
            return "$(cat)"
        output = self._sequence(children, scope.fork(), _SUBSTITUTED)
        if node.type == "command_substitution":
            return _as_word(output)
        path = f"/dev/fd/{len(self._findings.files) + 10}"
        self._findings.files[path] = output
        return path

    def _printed(self, code: str, scope: ShellState) -> str:
        return _as_word(self.run(code, scope.fork(), _SUBSTITUTED))


def _as_word(output: Stream) -> str:
    if output.text is None:
        return f"$({next(iter(output.origins), ':')})"
    return output.text.rstrip("\n")


def _fate_of_input(argv: Sequence[str]) -> Action:
    if name_of(argv[0]) in _SENDERS:
        return Action.SEND
    return Action.COPY if hides_values(argv) else Action.READ
