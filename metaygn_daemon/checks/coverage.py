"""What a later run proves about an earlier failure.

It must have the same runner, its targets must hold what failed, and its filters must let that through.
"""

from metaygn_daemon.checks import name_filters, runners
from metaygn_daemon.checks.arguments import BY_NAME, VARIANT
from metaygn_daemon.checks.findings import is_compile_error
from metaygn_daemon.checks.programs import INLINE
from metaygn_daemon.checks.readers import go_test
from metaygn_daemon.checks.readers.fallback import START_ERRORS
from metaygn_daemon.checks.skips import names_as_skipped
from metaygn_daemon.checks.targets import names_a_file, paths_of, reaches, targets_include
from metaygn_daemon.checks.workspaces import in_terms_of
from metaygn_daemon.checks.workspaces import within_package as within_package
from metaygn_daemon.model.checks import Check, CheckKind, Failure, Scope, Status


def includes(later: Scope, earlier: Scope) -> bool:
    """Whether a run of `later` looks at everything that a run of `earlier` did."""
    return runners.same_runner(later, earlier) and _is_as_wide(later, earlier)


def may_include(later: Check, earlier: Scope) -> bool:
    """Whether `later` may have run all of `earlier`, though its output does not show that."""
    may_be_same = runners.same_runner(later.scope, earlier) or runners.may_hide_tool(later, earlier)
    return may_be_same and _is_as_wide(later.scope, earlier)


def covers(later: Check, earlier: Scope, failure: Failure) -> bool:
    """Whether `later` would have shown `failure`, first seen in a run of `earlier`, were it still there."""
    if later.status is Status.UNKNOWN:
        return False
    if names_as_skipped(later, failure):
        return False
    if later.kind is CheckKind.SCRIPT or is_inline(earlier):
        return _same_program(later.scope, earlier)
    if never_started(failure):
        # The command was at fault, not the code: any that gets the same kind of check going settles it.
        return runners.same_runner(later.scope, earlier) or later.kind in runners.kinds_of(earlier)
    earlier = in_terms_of(later.scope, earlier)
    if not _could_find(later, earlier, failure):
        return False
    if _is_as_wide(later.scope, earlier):
        return True
    if not failure.subject:
        return False
    is_reached = targets_include(later.scope, earlier) or reaches(later.scope, earlier, failure)
    return is_reached and _lets_through(later.scope, earlier, failure)


def may_have_skipped(later: Check, earlier: Check) -> bool:
    """Whether tests that failed in `earlier` may be among those that `later` skipped without naming them."""
    unnamed = (later.skipped_count or 0) - len(later.skipped)
    if unnamed <= 0 or earlier.skipped_count is None:
        return False
    if any(each.startswith(BY_NAME) for each in later.scope.filters):
        return False  # some runners count as skipped what the filter left out
    if not includes(earlier.scope, later.scope):
        return False  # a wider run has skips of its own
    if earlier.partial and (later.passed_count or 0) > (earlier.passed_count or 0):
        return False  # and so has one that got further
    return (later.skipped_count or 0) > earlier.skipped_count


def never_started(failure: Failure) -> bool:
    if failure.subject or failure.files:
        return False
    return failure.error in START_ERRORS


def names_only_a_package(failure: Failure, scope: Scope) -> bool:
    tool = runners.tool_of(scope)
    if tool is not go_test.TOOL or failure.error:
        return False
    return bool(failure.subject) and not go_test.is_test_name(failure.subject.rpartition("::")[2])


def is_inline(scope: Scope) -> bool:
    """Whether it ran code that has no file, as `python -c` does."""
    if not scope.targets or runners.tool_of(scope):
        return False
    return scope.targets[0].startswith(INLINE.strip())


def _same_program(later: Scope, earlier: Scope) -> bool:
    if runners.typed_runner(later) != runners.typed_runner(earlier):
        return False
    if is_inline(earlier):
        return set(later.targets) >= set(earlier.targets)
    same_file = paths_of(later)[0] == paths_of(earlier)[0]
    return same_file and later.targets[1:] == earlier.targets[1:]


def _could_find(later: Check, earlier: Scope, failure: Failure) -> bool:
    """Whether what ran later finds such failures at all, wherever it was pointed."""
    if runners.same_runner(later.scope, earlier) or _compiles(later.scope, earlier, failure):
        return True
    if later.status is not Status.PASSED:
        return False
    if runners.same_task(later.scope, earlier):
        return True
    # `pnpm typecheck` stands for the tool that it hides. `make test` may well leave some tests out.
    may_leave_out = later.kind is CheckKind.TEST and not runners.is_package_script(later.scope)
    return not may_leave_out and runners.may_hide_tool(later, earlier)


def _compiles(later: Scope, earlier: Scope, failure: Failure) -> bool:
    """`go build`, `go vet` and `go test` all compile the code, but a build leaves out the tests."""
    ours, theirs = runners.tool_of(later), runners.tool_of(earlier)
    if ours is None or theirs is None:
        return False
    if not (is_compile_error(failure) and ours.compiles and theirs.compiles):
        return False
    if ours.ecosystem is not theirs.ecosystem:
        return False
    may_be_in_tests = theirs.kind is CheckKind.TEST and theirs.tests_among_source
    if ours.kind is CheckKind.BUILD and may_be_in_tests:
        return False
    return not failure.subject.endswith(ours.skips_files)


def _is_as_wide(later: Scope, earlier: Scope) -> bool:
    is_no_narrower = set(later.filters) <= set(earlier.filters) and _same_variant(later, earlier)
    return is_no_narrower and targets_include(later, earlier)


def _same_variant(later: Scope, earlier: Scope) -> bool:
    differences = set(later.filters) ^ set(earlier.filters)
    return not any(each.startswith(VARIANT) for each in differences)


def _lets_through(later: Scope, earlier: Scope, failure: Failure) -> bool:
    """Whether the later run's filters keep what failed."""
    patterns = [each.removeprefix(BY_NAME) for each in later.filters if each.startswith(BY_NAME)]
    if patterns and not is_compile_error(failure):  # names are looked at only after compiling
        # A test that was asked for by name and ran is that test, whatever else narrowed the run.
        tool = runners.tool_of(later)
        matches = tool.name_filter if tool else name_filters.regex_on_title
        return any(matches(pattern, failure.subject) for pattern in patterns)
    others = {each for each in later.filters if not each.startswith(BY_NAME)}
    if not others <= set(earlier.filters):
        return False
    # A file that is asked for by name runs under any configuration.
    return names_a_file(later) or _same_variant(later, earlier)
