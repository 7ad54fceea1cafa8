import json
from datetime import datetime, timedelta

import pytest
from click.testing import CliRunner

from metaygn_daemon.cli.main import cli
from metaygn_daemon.model.errors import MetaygnError
from tests.memory.helper import CODE
from tests.support import metaygn

FRENCH = "# Réunion\n\nLe cœur du réseau coûte 5 €.\n\n## Suite\n\nÀ revoir."


def run(*arguments, stdin=None):
    """In this process, which is quicker. The daemon and its worker are the real ones."""
    return CliRunner().invoke(cli, ["memory", *map(str, arguments)], input=stdin, catch_exceptions=False)


def data(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


def test_adding_and_finding_from_anywhere_in_the_project(project):
    (project / "src").mkdir()
    added = metaygn(
        "memory", "add", "Gasket \x1b[31mleak", "--type", "bug", stdin="It drips.\n", cwd=project / "src"
    )
    entry = added.stdout.split()[2]
    searched = metaygn("memory", "search", "dripping")
    assert searched.stdout == f"{entry} bug {datetime.now():%Y-%m-%d}: Gasket leak\n  {entry}.1 It drips.\n"
    assert "Searching by words only" in searched.stderr
    missing = metaygn("memory", "show", "../sessions")
    assert (missing.returncode, missing.stderr.count("\n")) == (1, 1)


def test_other_projects_are_searched_only_when_asked(project):
    entry = data("add", "Elsewhere", "The flange is bent.", "--project", project.parent / "other")["id"]
    assert run("search", "flange").exit_code == 1
    assert [hit["id"] for hit in data("search", "flange", "--all-projects")["results"]] == [entry]
    assert f"{entry}.1 The flange is bent." in run("grep", "--fuzzy", "flnage", "-a").stdout
    assert run("search", "flange " * 5000, "-a").exit_code == 0


def test_editing_deleting_and_forgetting(project):
    first = data("add", "First", "one", "--tag", "a", "--tag", "b", "--session-id", "s-1")["id"]
    second = data("add", "Second", "two", "--link", first)["id"]
    edited = data(
        "edit", first, "--content", "-", "--untag", "A", "--tag", "c", "--unlink", second, stdin="uno"
    )
    assert (edited["content"], edited["tags"], edited["links"], edited["reads"]) == ("uno", ["b", "c"], [], 0)
    assert run("delete", second).exit_code == 2
    assert run("delete", second, second, "--yes").stderr == "Deleted 1 entry.\n"
    assert [session["session_id"] for session in data("sessions")["sessions"]] == ["s-1"]
    assert run("forget", "--project", ".", "--yes").stderr == "Deleted 1 entry.\n"
    assert data("list")["entries"] == []


def test_suggestions_retention_and_reindex(project):
    old = data("add", "Import deadlock", "The order import locked rows.", "--ticket", "OPS-77")["id"]
    (link,) = data("add", "Import deadlock", "The refund import locked rows.")["suggestions"]
    assert f"Suggestion {link['id']}: link" in run("suggestions").stdout
    assert run("accept", link["id"]).stdout == f"Suggestion {link['id']} is accepted.\n"
    assert "links: " in run("show", old).stdout
    assert run("retention", "close-ticket", "OPS-77").stdout == "OPS-77 is closed; it has 1 entry.\n"

    stale = {"title": "Stale", "content": "x", "created_at": (datetime.now() - timedelta(40)).isoformat()}
    run("import", "-", stdin=json.dumps(stale))
    entry = data("list")["entries"][0]["id"]
    assert run("retention", "preview").stdout == f"To archive:\n  {entry} Stale\n"
    assert run("retention", "run").stdout == f"Archived:\n  {entry} Stale\n"
    run("retention", "restore", entry)
    assert run("list", "--zone", "archived").exit_code == 1

    assert run("reindex").stdout.startswith("Indexed ")
    assert f"  3 in {project}\n" in run("stats").stdout


@pytest.mark.parametrize(
    ("encoding", "newline"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-be", "\n")],
)
def test_ingest_reads_files_as_editors_save_them(project, encoding, newline):
    (project / "notes.md").write_text(FRENCH, encoding=encoding, newline=newline)
    run("ingest", "notes.md")
    entry = data("show", data("search", "coeur")["results"][0]["id"])
    assert (entry["title"], entry["content"], entry["chunks"]) == ("Réunion", FRENCH, 2)


@pytest.mark.parametrize(
    ("encoding", "text"), [("cp1252", "Déploiement"), ("cp1251", "Ключ"), ("gbk", "部署")]
)
def test_ingest_guesses_no_encoding_and_takes_one_that_is_named(project, encoding, text):
    (project / "fine.md").write_text("Fine.")
    (project / "old.md").write_text(f"# Notes\n\n{text}", encoding=encoding)
    refused = run("ingest", ".")
    assert (refused.exit_code, refused.stdout) == (1, "Files: 1 added, 1 skipped.\n")
    assert "old.md, line 3: this is not UTF-8" in refused.stderr
    assert run("ingest", "old.md", "--encoding", "hex").exit_code == 2
    run("ingest", "old.md", "--encoding", encoding)
    assert data("search", text)["results"][0]["snippet"] == text


def test_ingest_refuses_a_credential_file_under_any_name(project):
    (project / ".env").write_text("DATABASE=orders")
    (project / "notes.md").symlink_to(".env")
    (project / "settings").write_text("DATABASE=orders")
    (project / ".env.local").symlink_to("settings")
    refused = run("ingest", ".env", "notes.md", ".env.local")
    assert (refused.exit_code, refused.stderr.count("it is a credential file")) == (1, 2)
    assert run("grep", "orders").exit_code == 1


def test_ingest_undoes_no_deletion_and_no_edit_unless_forced(project):
    (project / "a.md").write_text("The gasket leaks.")
    (project / "b.md").write_text("The valve sticks.")
    run("ingest", ".")
    gasket, valve = (data("search", word)["results"][0]["id"] for word in ("gasket", "valve"))
    run("delete", gasket, "--yes")
    run("edit", valve, "--content", "The valve sticks when cold.")
    (project / "b.md").write_text("The valve was replaced.")

    again = run("ingest", ".")
    assert "a.md: its entry was deleted" in again.stderr
    assert f"b.md: it has changed, but entry {valve} was edited by hand" in again.stderr
    assert (run("search", "gasket").exit_code, data("show", valve)["content"][-5:]) == (1, "cold.")

    assert run("ingest", ".", "--force").stdout == "Files: 1 added, 1 updated.\n"
    assert data("show", valve)["content"] == "The valve was replaced."


def test_ingest_skips_what_is_unchanged_and_says_what_it_cannot_read(project):
    (project / "node_modules").mkdir()
    files = {"code.md": CODE, "copy.md": CODE, "a.txt": "The gasket leaks.", "empty.md": " "}
    for name, text in (files | {"main.py": "x = 1", ".hidden.md": "x", "node_modules/b.md": "x"}).items():
        (project / name).write_text(text)
    (project / "photo.txt").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    (project / "gone.md").symlink_to("nowhere")

    first = run("ingest", ".")
    assert first.stdout == "Files: 2 added, 1 duplicate, 3 skipped.\n"
    assert "photo.txt: it is a binary file." in first.stderr
    (entry,) = data("search", "gasket")["results"]

    (project / "a.txt").write_text("The valve sticks.")
    assert data("ingest", ".") == {"added": 0, "updated": 1, "unchanged": 1, "duplicate": 1, "skipped": 3}
    assert [hit["id"] for hit in data("search", "valve")["results"]] == [entry["id"]]
    assert run("search", "gasket").exit_code == run("ingest", "photo.txt").exit_code == 1
    assert "[Article R*423-15] Le maire" in run("search", "Article R*423-15").stdout.splitlines()[1]


def test_ingest_takes_the_conversation_from_a_transcript(project):
    tool = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "echo junk"}}
    lines = [
        {"type": "user", "message": {"role": "user", "content": "Why is the build slow?"}},
        {
            "type": "assistant",
            "message": {"role": "assistant", "content": [tool, {"type": "text", "text": "No cache."}]},
        },
    ]
    common = {"sessionId": "s", "timestamp": "2024-03-02T12:00:00Z"}
    (project / "talk.jsonl").write_text("".join(json.dumps(line | common) + "\n" for line in lines) + '{"cut')
    assert "talk.jsonl, starting at line 3." in run("ingest", "talk.jsonl").stderr
    (hit,) = data("search", "cache", "--until", "2024-03-03")["results"]
    assert (hit["title"], hit["snippet"]) == ("Why is the build slow?", "Assistant: No cache.")
    assert run("grep", "junk").exit_code == 1


def test_an_export_comes_back_whole(project):
    first = data("add", "First", "one\u2028line", "--tag", "keep", "--context", "why", "--ticket", "T-1")[
        "id"
    ]
    run("add", "Second", "two " * 300_000, "--link", first, "--type", "decision", "--confidence", 5)
    run("add", "Third", "three")
    run("show", first)
    run("export", "-o", "before.jsonl")
    run("forget", "--project", ".", "--yes")
    assert data("import", "before.jsonl") == {"added": 3, "duplicate": 0}
    assert data("import", "before.jsonl") == {"added": 0, "duplicate": 3}

    def renumbered(text):
        entries = [json.loads(line) for line in text.rstrip("\n").split("\n")]
        titles = {entry["id"]: entry["title"] for entry in entries}
        return [entry | {"id": None, "links": [titles[link] for link in entry["links"]]} for entry in entries]

    before = renumbered((project / "before.jsonl").read_text())
    assert (before[0]["links"], before[0]["reads"]) == (["Second"], 1)
    assert renumbered(run("export").stdout) == before


@pytest.mark.parametrize(
    "line",
    [
        "{",
        '{"title": "B"}',
        '{"title": "B", "content": "b", "format_version": 2}',
        '{"title": "B", "content": " "}',
    ],
)
def test_an_import_with_a_bad_line_names_it_and_stores_nothing(project, line):
    (project / "in.jsonl").write_text('{"title": "A", "content": "a"}\n\n' + line)
    with pytest.raises(MetaygnError, match=r"in\.jsonl, line 3: .* Nothing was imported"):
        run("import", "in.jsonl")
    assert data("list")["entries"] == []
