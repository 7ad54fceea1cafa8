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
    page.get_by_text("Why").click()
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


def test_a_batch_of_closed_sessions_does_not_hide_an_open_one(tab):
    scenes.working(tab.daemon.hook)
    for number in range(30):
        scenes.unverified(tab.daemon.hook, f"batch-{number}").send("SessionEnd")
    page = tab.open()
    expect(page.locator(".agent .state")).to_have_text(["Working", *["Stopped, no proof"] * 3])
    expect(section(page, "Earlier sessions").locator("li")).to_have_count(6)
    for number in range(24):
        Agent(tab.daemon.hook, f"open-{number}").prompt()
    page.get_by_role("link", name="More sessions are open").click()
    for rows in (25, 50):
        expect(page.locator(".session-row")).to_have_count(rows)
        page.get_by_role("button", name="Show more").click()
    expect(page.locator(".session-row")).to_have_count(55)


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
