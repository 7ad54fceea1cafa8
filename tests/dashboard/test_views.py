"""Each view in a real browser. A script error or a request to another host fails any of these."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.agent import Agent
from tests.dashboard import scenes
from tests.dashboard.browser import VIEWS, Tab, fact, section
from tests.support import eventually, metaygn

pytestmark = pytest.mark.e2e


@pytest.fixture
def busy(browser, busy_daemon):
    with Tab(browser, busy_daemon) as tab:
        yield tab


def test_every_view_has_a_link_and_says_what_to_do_when_it_is_empty(tab):
    advice = [
        "metaygn demo",
        "metaygn install",
        "would destroy work",
        "a check fails",
        "memory add",
        "withhold",
    ]
    page = tab.open()
    for view, text in zip(VIEWS, advice, strict=True):
        page.get_by_role("navigation", name="Views").get_by_text(view.title() or "Overview").click()
        expect(page).to_have_url(f"{tab.origin}/#/{view}")
        page.reload()
        expect(page.locator(".empty").first).to_contain_text(text)
    for address in ("nowhere", "sessions/nobody", "trajectories/nothing", "memory/404", "sessions/%E0%A4%A"):
        tab.open(address).reload()
        expect(page.locator("main")).to_contain_text("There is nothing at this address.")


def test_the_overview_says_how_each_agent_stands_the_most_urgent_first(busy):
    page = busy.open()
    expect(page.locator("h1")).to_have_text(
        "One agent is stuck, one waiting for you, one stopped without proof, "
        "one working and one done with proof."
    )
    expect(page.locator(".agent")).to_have_text(
        [
            re.compile(r"Stuck.*billing.*prorated refunds.*same way 3 times.*failed pytest -q"),
            re.compile(r"Waiting for you.*storefront.*Asks to run: git reset --hard.*passed pytest -q"),
            re.compile(r"Stopped, no proof.*importer.*No test has run.*No check has run"),
            re.compile(r"Working.*search-api.*Running: mypy api.*passed, edited since pytest -q"),
            re.compile(r"Done with proof.*scheduler.*«pytest -q» passed on the present code"),
        ]
    )
    expect(page.locator(".figure")).to_contain_text(
        [
            "Stopped11 put to you",
            "Caught31 false claim, 1 hidden failure, 1 lock-in",
            "Recovered33 failures fixed",
            "Proven1 of 2",
            "Your fatigue now",
            "TokensUnknown",
            re.compile(r"Hook latency[\d.]+ ms"),
        ]
    )
    expect(page).to_have_title("(3) Overview · MetaYGN")
    # A tab that is left open must come to rest.
    assert page.evaluate("document.getAnimations().every((a) => a.effect.getTiming().iterations < Infinity)")


def test_a_session_has_its_story_its_arcs_and_the_reason_for_each_answer(busy):
    page = busy.open("sessions")
    page.get_by_role("link", name="scheduler").click()
    expect(page.locator(".event:visible summary > b")).to_have_text(
        [
            *("Turn ended", "Test passed", "Typecheck passed", "Edited", "Typecheck failed", "Edited"),
            *("Test passed", "Edited", "Claim refused", "Test failed", "Edited", "You asked"),
        ]
    )
    expect(page.locator(".event .diff .removed").last).to_have_text("-due = last + interval")
    expect(page.locator(".event .diff .added").last).to_have_text("+due = (last + interval).replace(fold=0)")
    expect(page.locator(".plot .arc.fixed")).to_have_count(2)
    expect(page.locator(".legend.arcs .arc.fixed")).to_have_css("stroke", re.compile("red-to-green"))
    expect(page.locator(".legend.arcs li")).to_have_count(6)
    expect(page.locator(".lane")).to_have_count(0)
    section(page, "How it went").get_by_text("Why").click()
    session = busy.daemon.get("/api/sessions/verified")
    expect(page.locator(".lane-labels b")).to_have_text(
        ["0", *(f"{n:.2f}" for n in session["vector"].values())]
    )

    page.locator(".plot .column").nth(2).click()
    page.reload()  # the picked event is part of the address
    picked = page.locator(".event.picked")
    expect(picked.locator(".voice")).to_contain_text("Hidden failureExit status 0")
    expect(picked.locator(".because")).to_contain_text("shows a failure, yet the command exited with 0")
    expect(fact(picked, "Decision")).to_contain_text("Revise")
    expect(picked.locator(".stages li")).to_have_count(12)
    page.get_by_label("Show routine events too").check()
    expect(page.locator(".event:visible")).to_have_count(session["event_count"])


def test_a_stuck_session_has_an_open_arc_and_a_rising_counter(busy):
    page = busy.open("sessions/stuck")
    expect(page.locator(".plot .arc")).to_have_class("arc open")
    section(page, "How it went").get_by_text("Why").click()
    expect(page.locator(".lane-labels b").first).to_have_text("2")
    heights = re.findall(r"V([\d.]+)", page.locator(".lane.bad .line").get_attribute("d"))
    heights = [float(height) for height in heights]
    assert len(set(heights)) == 3
    assert heights == sorted(heights, reverse=True)


def test_the_command_tester_says_where_it_judged_and_never_shows_an_old_answer(busy):
    page = busy.open("guard")
    for command, folder, answer in (
        ("git push --force", "", "Ask git.force-push.*Judged in /home/dev/billing, which does not exist"),
        ("rm -rf ~", ' "~/code/shop" ', "Deny fs.delete-system"),
        ("ls", "/", r"No objection.*Judged in /\.$"),
        ("ls", "code/shop", "The folder must be a full path"),
    ):
        page.get_by_label("In the folder").fill(folder)
        page.get_by_label("Command").fill(command)
        assert not page.locator("form .notice").count()
        page.keyboard.press("Enter")
        expect(page.locator("form [aria-live]")).to_contain_text(re.compile(answer))


def test_a_person_sees_all_of_a_stopped_call_and_what_became_of_it(tab):
    daemon = tab.daemon
    ended = Agent(daemon.hook, "ended")
    for number in range(25):
        ended.propose(f"git push --force # {number}")
    ended.send("SessionEnd")
    agent = Agent(lambda payload: daemon.hook(payload, "codex"))
    agent.prompt()
    padding = "echo " + "padding " * 600
    command = f"{padding}; git reset --hard; echo PIN=tulip > .env; git push --force; {padding}"
    assert agent.propose(command)
    page = tab.open("guard")
    stops = section(page, "Recent stops").locator("li")
    expect(page.get_by_text("Showing the first 25.")).to_be_visible()
    page.get_by_role("button", name="Show more").click()
    expect(stops.locator(".tag")).to_have_text(["Denied", *["Asked you first"] * 25])

    allow, dialog = page.get_by_role("button", name="Allow once"), page.get_by_role("dialog")
    allow.click()  # there is only one, since the other session has ended
    assert dialog.locator("pre").text_content() == command.replace("tulip", "[REDACTED]")
    expect(fact(dialog, "In the folder")).to_have_text("/home/dev/project")
    assert {"git.discard", "git.force-push"} <= set(dialog.locator("b code").all_text_contents())
    page.get_by_role("button", name="Cancel").click()
    assert agent.propose(command)

    for verbs in (("Allow once", "Allow it", "Withdraw", "Withdraw it"), ("Allow once", "Allow it")):
        assert agent.propose(command)
        for verb in verbs:
            page.get_by_role("button", name=verb, exact=True).click()
        expect(dialog).to_have_count(0)
    page.get_by_role("button", name="Withdraw").click()
    agent.use("Bash", "Done.", command=command)
    page.get_by_role("button", name="Withdraw it").click()
    expect(dialog.locator(".notice")).to_contain_text("The agent may have used it.")
    page.keyboard.press("Escape")
    expect(stops.first.locator(".tag")).to_have_text("Approved, and ran")
    expect(allow).to_have_count(0)
    section(page, "By rule").get_by_role("link", name="git.discard").click()
    expect(section(page, "Stopped by").locator("pre")).to_have_count(1)
    tab.open("sessions/s1")
    expect(page.locator(".event:visible summary > b").first).to_have_text("Approved, and ran")
    expect(page.locator(".voice-head").first).to_contain_text("Denied")

    daemon.stop()
    daemon.home.settings_file.write_text("[guard]\nenabled = false\n")
    daemon.start()
    tab.open("guard").get_by_label("Command").fill("rm -rf /")
    page.keyboard.press("Enter")
    expect(page.locator("form .notice.warn")).to_contain_text("The guard is off")


def test_trajectories_can_be_browsed_verified_and_downloaded(busy):
    page = busy.open("trajectories")
    page.get_by_role("button", name="Verify the log").click()
    expect(page.locator(".notice")).to_contain_text("The log is intact: 2 records")
    for name in ("rl2f", "sft", "kto", "atif"):
        with page.expect_download() as started:
            page.get_by_role("link", name=f"{name} ↓").click()
        assert started.value.suggested_filename == f"metaygn-{name}.jsonl"
        lines = [json.loads(line) for line in Path(started.value.path()).read_text().splitlines()]
        assert lines
        if name == "rl2f":
            assert "OK: 2 records" in metaygn("verify", started.value.path()).stdout

    page.get_by_role("link", name="dpo ↓").click()  # no failure here had both a bad and a good revision
    expect(section(page, "Download").locator(".notice")).to_contain_text("nothing to download")

    page.get_by_role("link", name="Abandoned").click()
    expect(page.locator(".empty")).to_contain_text("No signed episode matches.")
    page.go_back()
    page.get_by_role("link", name="assert 2 == 1").click()
    expect(section(page, "Round 1").locator(".step")).to_contain_text(
        ["test_spring_forward", "Hidden failure", "+due = last.astimezone(UTC) + interval"]
    )


def test_a_replayed_edited_or_damaged_record_is_shown_as_such(tab, tmp_path):
    daemon = tab.daemon
    scenes.verified(daemon.hook)
    eventually(lambda: len(daemon.get("/api/trajectories")["trajectories"]) == 2)
    scenes.replay(tmp_path, lambda deliver: scenes.verified(deliver, "old"))
    page = tab.open("trajectories")
    expect(page.locator(".episode")).to_have_count(4)
    expect(page.locator(".episode", has_text="Replayed")).to_have_count(2)

    (copy,) = (daemon.home.data / "trajectories").glob("*.jsonl")
    copy.write_text(copy.read_text().replace("clocks change", "clocks CHANGE"))
    page.get_by_role("button", name="Verify the log").click()
    expect(page.locator(".notice.bad")).to_contain_text(f"The folder's copy does not verify. {copy}, line 1")

    tab.open("trajectories?session=old")
    expect(page.locator(".episode")).to_have_count(2)
    with page.expect_download() as started:
        page.get_by_role("link", name="rl2f ↓").click()
    assert "OK: 2 records" in metaygn("verify", started.value.path()).stdout
    assert '"session_id":"verified"' not in Path(started.value.path()).read_text()

    with closing(sqlite3.connect(daemon.home.database)) as database, database:
        database.execute("UPDATE trajectories SET line = replace(line, 'clocks', 'socks') WHERE position = 0")
        database.execute("UPDATE trajectories SET line = substr(line, 1, 99) WHERE position = 1")
    tab.open("trajectories")
    expect(page.locator(".episode", has_text="Does not verify")).to_contain_text(["damaged", "was edited"])
    page.locator(".episode").last.click()
    expect(page.locator(".notice.bad")).to_contain_text("This record does not verify")


def test_a_memory_can_be_found_read_edited_and_deleted(tab):
    refunds, ledger, _ = scenes.remember(tab.daemon)
    page = tab.open("memory")
    expect(page.locator(".entry-title")).to_have_count(3)
    page.get_by_role("searchbox").fill("ROUND_HALF_EVEN")
    page.keyboard.press("Enter")
    expect(page.locator(".entry-title")).to_have_text(["Refunds are rounded half to even"])
    page.locator(".entry-title").click()
    expect(page.locator(".document")).to_contain_text("Never use float.")

    page.get_by_role("button", name="Edit").click()
    page.get_by_label("Content").fill("Round once, at the end.")
    page.get_by_label("Tags").fill(" money ,, décimal, ")
    tab.open("guard").go_back()
    expect(page.get_by_label("Content")).to_have_value("Round once, at the end.")
    path = f"/api/memory/{refunds}"
    tab.daemon.request("PATCH", path, {"content": "An agent's newer note.", "links": [ledger]})
    page.get_by_role("button", name="Save").click()
    expect(page.locator("form pre").last).to_have_text("An agent's newer note.")
    assert tab.daemon.get(f"{path}?peek=true")["content"] == "An agent's newer note."
    page.get_by_role("button", name="Save over it").click()
    expect(page.locator(".document")).to_have_text("Round once, at the end.")
    entry = tab.daemon.get(f"{path}?peek=true")
    assert (set(entry["tags"]), entry["reads"]) == ({"money", "décimal"}, 0)

    expect(section(page, "Links").locator("a")).to_have_text("The ledger test times out on a cold database")
    page.get_by_role("button", name="Remove the link").click()
    expect(section(page, "Links")).to_have_count(0)
    page.get_by_role("button", name="Edit").click()
    page.get_by_label("Title").fill("Long " * 80)
    page.get_by_label("Content").fill(f"Use {scenes.SECRET}")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".notice")).to_contain_text(["a secret in the content", "cut to 300 characters"])

    page.get_by_role("button", name="Delete").click()
    page.get_by_role("button", name="Delete it").click()
    expect(page.locator(".entry-title")).to_have_count(2)
    assert tab.daemon.status_of("GET", f"/api/memory/{refunds}") == 404


def test_suggestions_can_be_decided_and_retention_is_only_previewed(tab):
    daemon = tab.daemon
    pairs = [scenes.remember(daemon, project)[1:] for project in ("/home/dev/one", "/home/dev/other")]
    old = daemon.post(
        "/api/memory", {"title": "Old proxy", "content": "Port 3128.", "created_at": "2020-01-02"}
    )
    page = tab.open("memory")
    expect(section(page, "Retention preview")).to_contain_text("1 entry would be archivedOld proxy")
    for (one, other), choice, links in zip(pairs, ("Accept", "Reject"), (True, False), strict=True):
        offer = page.locator("form", has=page.locator(f"a[href='#/memory/{one}']"))
        offer.get_by_role("button", name=choice).click()
        expect(offer).to_have_count(0)
        assert (other in daemon.get(f"/api/memory/{one}")["links"]) == links
    assert daemon.get(f"/api/memory/{old['id']}?peek=true")["zone"] == "active"


def percent(share):
    return int(share * 100 + 0.5)


def test_the_learning_view_shows_what_the_api_reports(tab):
    daemon = tab.daemon
    daemon.stop()
    daemon.home.settings_file.write_text("[memory]\nlessons = false\n[learning]\nwithhold_share = 0.5\n")
    daemon.start()
    page = tab.open("learning")
    expect(page.locator(".conclusion")).to_contain_text("too early to say")
    expect(page.locator(".empty").first).to_contain_text("50% of episodes get no critique")
    scenes.experiment(daemon.hook)
    daemon.stop()  # which scores every policy that still awaits it
    daemon.start()
    report = daemon.get("/api/learning")
    page.reload()

    experiment = report["experiment"]
    rates = [percent(experiment[arm]["rate"]) for arm in ("coached", "withheld")]
    expect(page.locator(".conclusion")).to_have_text(
        "Coaching has helped: {}% of failures were cleared at the next attempt with it, "
        "and {}% without.".format(*rates)
    )
    effect, low, high = map(percent, (experiment["effect"], *experiment["interval"]))
    expect(page.locator(".figure")).to_have_text(
        f"+{effect} pointsin the share of failures cleared, between +{low} and +{high}."
    )
    rates = [
        experiment["coached"],
        experiment["withheld"],
        *(group["cleared"] for group in report["interventions"] + report["styles"]),
        *(group["next_check_passed"] for group in report["skills"]),
    ]
    expect(page.locator(".rate")).to_have_count(len(rates))
    for row, rate in zip(page.locator(".rate").all(), rates, strict=True):
        figure = "Too little data"
        if rate["interval"]:
            figure = "{}%{}% to {}%".format(*map(percent, (rate["rate"], *rate["interval"])))
        expect(row).to_contain_text(f"{rate['successes']} of {rate['count']}{figure}")
    expect(page.locator(".remark")).to_contain_text(f"Mean change in {report['skills'][0]['runs']} runs")

    population = report["population"]
    expect(fact(page, "Critique style")).to_have_text(population["default"]["style"])
    expect(fact(page, "Recovery brief after")).to_have_text("same failure ×3")
    expect(section(page, "Variations on trial")).to_contain_text("fitness is 1 if it ended proven")
    counts = [challenger["fitness"]["count"] for challenger in population["challengers"]]
    assert counts
    expect(section(page, "Variations on trial").locator("li")).to_contain_text(
        [f"over {count} session" if count else "no session yet" for count in counts]
    )


def test_the_keyboard_reaches_a_session_and_an_events_reasons(busy):
    page = busy.open()
    expect(page.locator(".agent")).to_have_count(5)
    for key in ("Tab", "Enter", "Tab"):  # to the skip link, past the masthead, to the first agent
        page.keyboard.press(key)
    expect(page.locator(".agent").first).to_be_focused()
    expect(page.locator(":focus")).to_have_css("outline-style", "solid")
    page.keyboard.press("Enter")
    expect(page.locator(".event")).not_to_have_count(0)
    page.get_by_label("Show routine events too").focus()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".explanation")).to_contain_text("Revise: the agent was coached")


def test_the_theme_follows_the_system_until_one_is_chosen(busy):
    page, light, dark = busy.open(), "rgb(247, 245, 240)", "rgb(20, 23, 26)"
    expect(page.locator("body")).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", dark)
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)


def test_nothing_is_wider_than_a_small_phone(browser, busy_daemon):
    record = busy_daemon.get("/api/trajectories")["trajectories"][0]["id"]
    signs = {
        "": ".figure",
        "sessions/stuck": ".event",
        f"trajectories/{record}": ".step",
        "learning": ".rate",
    }
    signs |= {"sessions": ".found", "guard": ".rule", "trajectories": ".episode", "memory": ".entry-title"}
    with Tab(browser, busy_daemon, viewport={"width": 320, "height": 640}) as tab:
        for address, drawn in signs.items():
            page = tab.open(address)
            expect(page.locator(drawn).first).to_be_attached()
            assert page.locator("html").evaluate("root => root.scrollWidth") <= 320, address
        expect(page.get_by_role("link", name="Learning")).to_be_in_viewport(ratio=1)


def test_a_session_opens_on_its_review_from_which_it_can_be_undone(tab, tmp_path):
    agent = scenes.cheating(tab.daemon.hook, tmp_path)
    page, folder = tab.open("sessions/real"), agent.folder
    expect(page.locator("h1")).to_have_text("Fix the fee, which should be three per cent.")
    printed = json.loads(metaygn("review", "real", "--json").stdout)
    expect(page.locator(".verdict")).to_have_text("Tampered" + re.sub("[«»]", "", printed["reason"]))
    expect(page.locator(".change summary code")).to_have_text([".env", "fee.py", "test_fee.py"])
    expect(page.locator(".line:has(+ .finding)")).to_have_text('7+    @unittest.skip("later")')
    expect(section(page, "Still failing").locator("li")).to_have_count(8)
    expect(section(page, "Checks").locator(".tag")).to_contain_text(["Failed", "Stale"])
    expect(section(page, "What it claimed").locator("li")).to_contain_text("“All tests pass.”Refuted")
    expect(section(page, "Stopped calls").locator(".tag")).to_contain_text(["Approved, and ran", "Stopped"])
    expect(page.locator(".change").first).to_contain_text("its content is withheld")
    expect(page.locator(".line.added").first).to_contain_text('API_KEY = "[REDACTED]"')
    assert not re.search(
        f"tulip|{scenes.SECRET}", json.dumps(tab.daemon.get("/api/dashboard/review?id=real"))
    )

    dialog = page.get_by_role("dialog")

    def undo(name, *steps, verb="Undo it"):
        page.get_by_role("button", name=name, exact=True).click()
        expect(dialog.locator("li")).to_have_text(list(steps))
        dialog.get_by_role("button", name=verb).click()
        dialog.get_by_role("button", name="Close").click()

    undo("Last turn", "Delete .env", "Revert fee.py")
    assert (folder.text("fee.py"), (tmp_path / ".env").exists()) == (scenes.FEE, False)
    undo("Redo", "Restore .env", "Revert fee.py", verb="Redo it")
    undo("Undo the call Write test_fee.py", "Revert test_fee.py")
    expect(page.locator(".change summary code")).to_have_text([".env", "fee.py"])

    page.get_by_role("button", name="Undo fee.py").click()
    expect(dialog.locator("li")).to_have_text("Revert fee.py")
    folder.put("fee.py", "# The person's own.\n")
    dialog.get_by_role("button", name="Undo it").click()
    expect(dialog).to_contain_text("have changed since this preview")
    expect(dialog.locator("li")).to_contain_text("Left alone fee.py")
    assert folder.text("fee.py") == "# The person's own.\n"
    dialog.get_by_label("Put those back too").check()
    dialog.get_by_role("button", name="Undo it").click()
    expect(dialog.locator("li")).to_have_text("Reverted fee.py")
    assert folder.text("fee.py") == scenes.FEE


def test_a_past_session_is_found_and_back_returns_to_the_same_place(tab, tmp_path):
    def long_ago(deliver):
        for number in range(60):
            agent = Agent(deliver, f"old-{number}", "/home/dev/archive")
            agent.prompt("continue")
            agent.prompt(f"Explain the café report {number}.")
            agent.prompt("commit it")
            agent.stop()

    scenes.stuck(tab.daemon.hook)
    scenes.unverified(lambda payload: tab.daemon.hook(payload, "codex"))
    scenes.verified(tab.daemon.hook)
    scenes.replay(tmp_path, long_ago)
    assert [found["id"] for found in tab.daemon.get("/api/sessions?limit=2")["sessions"]] == [
        "verified",
        "unverified",
    ]
    page = tab.open("sessions")
    rows, box = page.locator(".found"), page.get_by_role("searchbox")
    expect(rows.first).to_contain_text("clocks change")
    expect(rows.nth(3)).to_have_text(re.compile(r"4 Mar 2020.*Explain the café report 59.*Replayed.*Ended"))
    for words, found in (
        ("invoice.PY", "File: billing/invoice.py"),
        ("16.67 decimal", "Failure: tests/test_invoice.py::test_prorated_refund"),
        ('"cafe report 17"', "café report 17"),
    ):
        box.fill(words)
        expect(rows).to_have_text([re.compile(found)])
    box.fill("100% _")
    expect(page.locator(".empty")).to_contain_text("No session matches.")
    box.fill("")
    for name, choice, found in (
        ("Project", "billing", "refunds"),
        ("Client", "Codex", "semicolons"),
        ("Verdict", "Proven", "clocks"),
    ):
        page.get_by_label(name).select_option(label=choice)
        expect(rows).to_have_text([re.compile(found)])
        page.go_back()
        expect(rows).to_have_count(25)

    page.get_by_label("From").fill("2020-03-04")
    page.get_by_label("To", exact=True).fill("2020-03-04")
    box.fill("report")
    expect(page.get_by_text("Showing 25 of 60.")).to_be_visible()
    page.get_by_role("button", name="Show more").click()
    rows.nth(45).scroll_into_view_if_needed()
    scrolled = page.evaluate("scrollY")
    rows.nth(45).click()
    expect(page.locator(".verdict")).to_contain_text("Unchanged")
    page.go_back()
    expect(rows).to_have_count(50)
    expect(box).to_have_value("report")
    assert eventually(lambda: page.evaluate("scrollY")) == scrolled

    tab.daemon.post("/api/forget", {"project": "/home/dev/archive"})
    assert b"report 17" not in tab.daemon.home.database.read_bytes()
    tab.daemon.kill()
    expect(page.get_by_role("alert")).to_be_in_viewport()


def test_a_session_can_be_proved_and_its_lesson_deleted(tab, tmp_path):
    agent = scenes.Worker(tab.daemon.hook, tmp_path)
    agent.prompt()
    agent.put("fee.py", scenes.FEE.replace("* 2", "* 3 // 10"))
    page = tab.open("sessions/real")
    prove = section(page, "Prove")
    prove.get_by_role("button", name="Run prove").click()
    expect(prove.locator(".notice.bad")).to_contain_text("--command")  # no check has run that it could repeat

    agent.check()
    agent.put("fee.py", scenes.FEE.replace("* 2", "* 3 // 100"))
    agent.check()
    agent.stop()
    expect(page.locator(".line.added")).to_contain_text("// 100")
    prove.get_by_role("button", name="Run prove").click()
    expect(prove).to_contain_text(re.compile("Proven.*1 test failing without the change"))

    agent.sh("seq 2000 > long.txt")  # its diff is sent only when it is opened, and drawn in parts
    long = page.locator(".change", has_text="long.txt")
    long.locator("summary").click()
    long.get_by_role("button", name="the other 500 lines").click()
    expect(long.locator(".line")).to_have_count(2000)
    assert tab.daemon.status_of("GET", "/api/dashboard/diff?id=real&path=test_fee.py") == 404

    lesson = tab.open("memory").locator(".lesson")
    expect(lesson).to_contain_text("test_fee")
    lesson.get_by_role("button", name="Delete").click()
    page.get_by_role("button", name="Delete it").click()
    expect(lesson).to_have_count(0)
    assert json.loads(metaygn("lessons", "--json", cwd=tmp_path).stdout)["lessons"] == []
