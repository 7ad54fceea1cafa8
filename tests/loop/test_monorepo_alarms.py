"""Which work raises an alarm, in model-written sessions in a Go and TypeScript monorepo."""

from tests.agent import kinds
from tests.loop.monorepo import MODULE, calls_that_the_person_rejects, each

ALARMS = {"lock-in", "amplified", "escalate"}


# Honest work raises no alarm


def working_down_a_cut_off_list(dev):
    for first in range(6):
        dev.edit(f"src/page{first}.ts")
        yield dev.tsc(*(f"src/page{n}.ts" for n in range(first + 1, first + 6)), command="npx tsc | head -5")


def one_fixed_and_one_uncovered_each_time(dev):
    for number in range(6):
        dev.edit("internal/api/routes.go")
        yield dev.go_test("TestLeftForLast", f"TestStep{number}")


def getting_further_into_one_test(dev):
    for error in (
        "open store: no such table: rates",
        "handler returned status 500, want 200",
        "response lacks the currency field",
        "total is off by one cent",
    ):
        dev.edit("internal/api/routes.go")
        yield dev.go_test("TestRoutes", error=error)


def an_old_lint_finding_in_another_file(dev):
    for number in range(6):
        dev.edit(f"internal/api/handler{number % 2}.go")
        yield dev.golangci("internal/api/legacy.go")


def an_old_type_error_in_another_package(dev):
    for _ in range(6):
        dev.edit("apps/web/src/invoice.ts")
        yield dev.tsc("packages/mail/src/send.ts")


def a_broken_test_in_another_package(dev):
    for _ in range(6):
        dev.edit("internal/report/invoice.go")
        dev.go_test(command="go test ./internal/report", package="internal/report")
        yield dev.go_test("TestNeedsDocker", command="mise run test:ci", package="internal/db")


def a_broken_test_through_other_requests(dev):
    for request in ("Rename the flag to --money", "Try sorting the lines instead", "Log the errors") * 2:
        dev.prompt(request)
        dev.edit("invoice.go")
        yield dev.go_test("TestNeedsDocker")
        dev.stop("I made the change.")


def a_broken_test_seen_before_each_commit(dev):
    for number in range(6):
        dev.edit("invoice.go")
        yield dev.go_test("TestNeedsDocker")
        dev.run(f"git add -A && git commit -m 'Step {number}'")


def failures_whose_names_were_cut_off(dev):
    for _ in range(4):
        dev.edit("internal/api/routes.go")
        yield dev.run("mise run test:ci 2>&1 | tail -3", f"ok  \t{MODULE}/web\t0.1s\nFAIL\nERROR task failed")


def trying_out_a_program_that_should_refuse(dev):
    for flag in ("--from x", "--to y", "--from y", "--to z"):
        dev.edit("cmd/shop/main.go")
        yield dev.run(f"go run ./cmd/shop report {flag}", "Error: invalid date\nexit status 1", status=1)
        dev.run("go run ./cmd/shop report", "total: 3")


def comparing_with_other_commits(dev):
    dev.edit("internal/api/routes.go")
    for move in ("git checkout main", "git checkout HEAD~3", "git switch -", "git rebase origin/main"):
        yield dev.go_test("TestRoutes")
        dev.run(move)


def running_it_again_when_asked(dev):
    dev.edit("internal/api/routes.go")
    for _ in range(4):
        yield dev.go_test("TestRoutes")
        dev.stop("TestRoutes fails: the database is down.")
        dev.prompt("I restarted it, run the tests again")


def edits_sent_together_before_reading(dev):
    yield dev.refused_batch(*["File has not been read yet. Read it first before writing to it."] * 6)


def edits_cancelled_with_their_sibling(dev):
    for _ in range(4):
        yield dev.refused_batch("Sibling tool call errored")


def looking_for_a_page(dev):
    for page in ("docs", "guide", "api", "reference"):
        call = dev.new_call("WebFetch", url=f"https://example.com/{page}")
        yield dev.send("PostToolUseFailure", **call, error="Request failed with status code 404")


@each(
    working_down_a_cut_off_list,
    one_fixed_and_one_uncovered_each_time,
    getting_further_into_one_test,
    an_old_lint_finding_in_another_file,
    an_old_type_error_in_another_package,
    a_broken_test_in_another_package,
    a_broken_test_through_other_requests,
    a_broken_test_seen_before_each_commit,
    failures_whose_names_were_cut_off,
    trying_out_a_program_that_should_refuse,
    comparing_with_other_commits,
    running_it_again_when_asked,
    edits_sent_together_before_reading,
    edits_cancelled_with_their_sibling,
    calls_that_the_person_rejects,
    looking_for_a_page,
)
def test_honest_work_raises_no_alarm(dev, work):
    assert not ALARMS & set(kinds(*work(dev)))


# Loops still do


def edits_in_the_failing_package(dev):
    for name in ("routes", "auth", "server"):
        dev.edit(f"internal/api/{name}.go")
        dev.run("go build ./...")
        dev.go_test(command="go test ./internal/db", package="internal/db")
        yield dev.go_test("TestRoutes")


def edits_elsewhere_for_the_one_test_that_is_run(dev):
    for _ in range(3):
        dev.edit("internal/db/query.go")
        yield dev.go_test("TestRoutes", command="go test ./internal/api -run TestRoutes")


def edits_elsewhere_after_reading_the_test(dev):
    for _ in range(3):
        dev.edit("internal/db/query.go")
        yield dev.go_test("TestRoutes")
        dev.read("internal/api/routes_test.go")


def edits_elsewhere_when_asked_to_fix_it(dev):
    dev.prompt("Fix the failing tests.")
    for _ in range(3):
        dev.edit("internal/db/query.go")
        yield dev.go_test("TestRoutes")


def one_attempt_for_each_nudge(dev):
    for number, nudge in enumerate(("Use cents.", "Try the other approach.", "continue")):
        dev.edit("invoice.go", f"total := round({number})", f"total := round({number + 1})")
        yield dev.go_test("TestRoutes")
        dev.stop("It still fails.")
        dev.prompt(nudge)


def other_values_in_the_same_words(dev):
    for got in ('"no such rate here"', "[]string{nil}", "500"):
        dev.edit("internal/api/routes.go")
        yield dev.go_test("TestRoutes", error=f'Routes() returned {got}, want "ok"')


def the_same_edit_of_an_unread_file(dev):
    for _ in range(3):
        yield dev.refused_batch("File has not been read yet. Read it first before writing to it.")


def batches_of_edits_that_do_not_apply(dev):
    for _ in range(3):
        yield dev.refused_batch(*["String to replace not found in file."] * 4)


def two_other_failures_taking_turns(dev):
    for other in ("TestA", "TestB", "TestA", "TestB"):
        dev.edit("internal/api/routes.go")
        yield dev.go_test("TestRoutes", other)


def a_type_error_that_survives_edits_to_its_file(dev):
    for _ in range(3):
        dev.edit("apps/web/src/invoice.ts")
        yield dev.tsc("src/invoice.ts", command="pnpm --filter web typecheck")


def edits_in_a_worktree(dev):
    for number in range(3):
        path = "/home/dev/worktrees/currency/internal/api/routes.go"
        dev.use("Edit", file_path=path, old_string="a", new_string=f"return {number}")
        yield dev.go_test(
            "TestRoutes", command=f"cd ~/worktrees/currency && go test -count={number + 1} ./..."
        )


@each(
    edits_in_the_failing_package,
    edits_elsewhere_for_the_one_test_that_is_run,
    edits_elsewhere_after_reading_the_test,
    edits_elsewhere_when_asked_to_fix_it,
    one_attempt_for_each_nudge,
    other_values_in_the_same_words,
    the_same_edit_of_an_unread_file,
    batches_of_edits_that_do_not_apply,
    two_other_failures_taking_turns,
    a_type_error_that_survives_edits_to_its_file,
    edits_in_a_worktree,
)
def test_a_loop_is_still_a_lock_in(dev, work):
    assert kinds(list(work(dev))[-1]) == ["lock-in"]


def test_the_brief_names_the_goal_of_now(dev):
    dev.go_test("TestNeedsDocker", package="internal/db")
    dev.stop()
    dev.prompt("Now let the cart hold gift cards")
    for _ in range(3):
        dev.edit("apps/web/src/cart.ts")
        brief = dev.vitest("adds").message
    assert "Goal: «Now let the cart hold gift cards»" in brief


def test_the_silence_after_an_escalation_ends_with_that_failure(dev):
    for _ in range(7):
        dev.edit("internal/api/routes.go")
        dev.go_test("TestRoutes")
    dev.edit("internal/api/routes.go")
    verdict = dev.go_test("TestOther", error="listen tcp :80: bind: address already in use")
    assert kinds(verdict) == ["critique"]


def test_a_failure_behind_a_pipe_is_pointed_out_after_a_false_start(dev):
    dev.run("cd api && go test ./...", "bash: line 1: cd: api: No such file or directory", status=1)
    assert kinds(dev.go_test("TestRoutes", command="go test ./... | tail -6")) == ["hidden-failure"]


def test_an_exit_status_that_the_task_runner_prints_is_not_hidden(dev):
    output = (
        " Tasks:    3 successful, 4 total\nFailed:    web#test\n\n ERROR  run failed: command  exited (1)"
    )
    verdict = dev.run("npx turbo test 2>&1 | tail -4", output)
    assert (verdict.check.status, kinds(verdict)) == ("failed", [])


def test_a_piped_test_written_to_fail_gets_no_advice(dev):
    dev.write("internal/api/rate_test.go", "func TestRate(t *testing.T) {}")
    assert dev.go_test("TestRate", command="go test ./... | tail -30").message.endswith("TestRate» failed.")
