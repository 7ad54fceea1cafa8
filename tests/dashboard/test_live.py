"""A tab that is left open."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.agent import Agent
from tests.dashboard import scenes
from tests.dashboard.browser import section
from tests.support import eventually, metaygn

pytestmark = pytest.mark.e2e

WITH_A_BROKEN_STAGE = """
from metaygn_daemon.cli.entry import main
from metaygn_daemon.loop import runner
for stages in runner.ROUTES.values():
    stages.insert(0, ("budget", lambda context: 1 / 0))
main()
"""
# A headless browser has no desktop, and refuses every notification.
NOTING_NOTIFICATIONS = """
window.notified = [];
window.Notification = class {
  static permission = "default";
  static requestPermission = async () => (Notification.permission = "granted");
  constructor(title, { body }) { notified.push([title, body]); }
};
"""
HIDE_THE_TAB = """
Object.defineProperty(document, "hidden", { value: true });
document.dispatchEvent(new Event("visibilitychange"));
"""


def only_the_feed_refreshes(tab):
    """Without this, the page's slow timer would in the end do what a broken feed did not."""
    tab.page.add_init_script("setInterval = () => {}")


def test_the_overview_follows_an_agent_and_keeps_the_focus(tab):
    only_the_feed_refreshes(tab)
    page = tab.open()
    expect(page.get_by_role("status")).to_have_text("Live")
    expect(page.locator("h1")).to_have_text("No agent is at work.")
    agent = Agent(tab.daemon.hook)
    agent.prompt()
    expect(page.locator("h1")).to_have_text("One agent is working.")
    page.locator(".agent").focus()
    agent.try_and_fail(3)
    expect(page.locator("h1")).to_have_text("One agent is stuck.")
    expect(page).to_have_title("(1) Overview · MetaYGN")
    agent.edit()
    agent.test()
    agent.stop("The tests pass.")
    expect(page.locator("h1")).to_have_text("One agent is done with proof.")
    expect(page).to_have_title("Overview · MetaYGN")
    expect(page.locator(".agent")).to_be_focused()


def test_a_timeline_misses_nothing_in_a_burst_and_leaves_open_what_was_opened(tab):
    only_the_feed_refreshes(tab)
    agent = Agent(tab.daemon.hook)
    agent.prompt()
    page = tab.open("sessions/s1")
    page.locator(".event").get_by_text("Why").click()
    for number in range(130):
        agent.read(f"file_{number}.py")
    expect(page.locator(".event")).to_have_count(261)
    expect(page.locator(".explanation")).to_be_visible()
    page.reload()
    page.get_by_role("button", name="Show earlier events").click()
    expect(page.locator(".event")).to_have_count(261)


def test_a_tab_says_that_the_daemon_is_away_and_catches_up_after_a_restart(tab):
    only_the_feed_refreshes(tab)
    daemon, page = tab.daemon, tab.open()
    expect(page.get_by_role("status")).to_have_text("Live")
    daemon.kill()
    expect(page.get_by_role("status")).to_have_text("Reconnecting")
    expect(page.get_by_role("alert")).to_contain_text("metaygn start")
    daemon.start()
    scenes.stuck(daemon.hook)
    expect(page.locator("h1")).to_have_text("One agent is stuck.")
    expect(page.get_by_role("status")).to_have_text("Live")
    expect(page.get_by_role("alert")).to_be_empty()

    tab.open("guard").get_by_label("Command").fill("ls")  # the key for writes has outlived the daemon too
    page.keyboard.press("Enter")
    expect(page.locator("form .notice")).to_contain_text("No objection.")


def test_no_crowd_of_sessions_hides_one_that_needs_the_person_and_long_lists_stay_live(tab):
    only_the_feed_refreshes(tab)
    hook = tab.daemon.hook
    scenes.stuck(hook)
    scenes.waiting(hook)
    for number in range(30):
        scenes.unverified(hook, f"batch-{number}").send("SessionEnd")
    for number in range(25):
        Agent(hook, f"open-{number}").send("SessionStart")
    page = tab.open()
    expect(page.locator(".agent .state")).to_have_text(
        ["Stuck", "Waiting for you", *["Idle"] * 22, *["Stopped, no proof"] * 3]
    )
    expect(page).to_have_title("(2) Overview · MetaYGN")
    expect(section(page, "Earlier sessions").locator("li")).to_have_count(6)

    month = page.get_by_role("link", name="30 days")
    month.scroll_into_view_if_needed()
    scrolled = page.evaluate("scrollY")
    month.click()
    expect(page.get_by_role("heading", name="The last 30 days")).to_be_visible()
    assert page.evaluate("scrollY") == scrolled > 0

    page.get_by_role("link", name="3 more open").click()
    expect(page.get_by_text("Showing 25 of 57.")).to_be_visible()
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".found")).to_have_count(50)
    Agent(hook, "newest").prompt("Write the release notes.")
    expect(page.locator(".found").first).to_contain_text("Write the release notes.")
    expect(page.get_by_text("Showing 50 of 58.")).to_be_visible()


def test_each_wait_is_put_in_words_and_notified_only_on_request(tab):
    only_the_feed_refreshes(tab)
    tab.page.add_init_script(NOTING_NOTIFICATIONS)
    agent = Agent(tab.daemon.hook)
    agent.prompt()
    page = tab.open()
    reason = page.locator(".agent .reason")
    expect(reason).to_have_text("Has your prompt.")
    scenes.ask_permission(agent, "Bash", command="touch made")
    Agent(tab.daemon.hook, agent_id="helper").run("ls")
    expect(reason).to_have_text("Asks to run: touch made")
    agent.send("Interrupt")
    expect(reason).to_contain_text("It was interrupted")
    agent.prompt("Go on.")
    agent.use("Bash", {"stdout": "", "backgroundTaskId": "b1"}, command="npm run dev")
    agent.stop("Shall I open it?", background_tasks=[{"id": "b1", "command": "npm run dev"}])
    expect(reason).to_have_text("Asks you: Shall I open it?")
    agent.prompt("Yes.")
    agent.send("StopFailure", last_assistant_message="API Error: 529 Overloaded")
    expect(reason).to_have_text("The request to its model failed: API Error: 529 Overloaded")
    assert page.evaluate("notified") == []

    bell = page.get_by_role("button", name="Notify me")
    bell.click()
    expect(bell).to_have_attribute("aria-pressed", "true")
    tab.open("sessions/s1")
    expect(page.locator(".event:visible summary > b")).to_contain_text(["model failed", "Interrupted"])
    page.evaluate(HIDE_THE_TAB)
    agent.prompt("Try again.")
    scenes.ask_permission(agent, "AskUserQuestion", questions=[{"question": "Which database?"}])
    eventually(lambda: page.evaluate("notified"))
    assert page.evaluate("notified") == [["project: Waiting for you", "Asks you: Which database?"]]


def test_missing_hooks_a_failing_stage_and_a_lost_database_are_plain_to_see(tab):
    daemon, page = tab.daemon, tab.open()
    expect(page.locator(".notice")).to_contain_text(["No agent has MetaYGN's hooks"])
    daemon.stop()
    daemon.home.database.write_bytes(b"not a database" * 100)
    arguments = [sys.executable, "-c", WITH_A_BROKEN_STAGE, "serve", "--port", str(daemon.port)]
    daemon.process = subprocess.Popen(arguments)
    eventually(daemon.is_listening)
    Agent(daemon.hook).prompt()
    expect(page.locator("main .notice")).to_contain_text(["database was damaged", "budget stage is failing"])
    expect(page.get_by_text("No agent has")).to_have_count(0)  # an event has just arrived
    assert "fault: run `metaygn doctor`" in metaygn("statusline").stdout
