"""The memory's answers as short plain text, the same for people and for agents."""

from typing import Any

from metaygn_daemon.model.text import counted, one_line, quote

Json = dict[str, Any]

_TITLE_LENGTH, _HEADING_LENGTH, _LINE_LENGTH = 80, 60, 200


def headline(entry: Json) -> str:
    archived = " (archived)" * (entry["zone"] == "archived")
    title = one_line(entry["title"], _TITLE_LENGTH)
    return f"{entry['id']} {entry['type']} {entry['created_at'][:10]}{archived}: {title}"


def hits(answer: Json) -> str:
    """A passage is given by the end of its address: 12.3 is the third chunk of entry 12."""
    lines = []
    for hit in answer["results"]:
        lines.append(headline(hit))
        for passage in hit["passages"]:
            heading = one_line(passage["heading"].rpartition(" › ")[2], _HEADING_LENGTH)
            lines.append(f"  {_short(hit, passage)} {f'[{heading}] ' * bool(heading)}{passage['snippet']}")
    return "\n".join(lines)


def matches(answer: Json) -> str:
    lines = []
    for found in answer["results"]:
        lines.append(headline(found))
        lines += [f"  {_short(found, line)} {line['text']}" for line in found["lines"]]
    return "\n".join(lines)


def entry(found: Json) -> str:
    address = found["address"] + (f".{found['chunk']}" if "chunk" in found else "")
    facts = {
        "address": address,
        "project": found["project"],
        "source": found["source"],
        "section": found.get("heading"),
        "about": f"{found['kind']}, confidence {found['confidence']}/5, {counted(found['chunks'], 'chunk')}",
        "tags": ", ".join(found["tags"]),
        "links": ", ".join(map(str, found["links"])),
    }
    head = f"{found['id']} {found['type']} {found['created_at'][:10]}: {found['title']}"
    about = "\n".join([head, *(f"{name}: {value}" for name, value in facts.items() if value)])
    return "\n\n".join(
        filter(None, [about, found["content"], found["context"] and f"Context: {found['context']}"])
    )


def team_hits(answer: Json) -> str:
    lines = []
    for hit in answer["results"]:
        lines.append(_team_headline(hit))
        lines += [f"  {quote(passage['snippet'], _LINE_LENGTH)}" for passage in hit["passages"]]
    return "\n".join(lines)


def team_note(note: Json) -> str:
    """Each line is quoted, so that none can pass for anything but its author's."""
    lines = [_team_headline(note), f"project: {quote(note['project'])}", ""]
    for line in note["content"].expandtabs(4).splitlines():
        indentation = " " * (len(line) - len(line.lstrip()))
        lines.append(indentation + quote(line, len(line)) if line.strip() else "")
    return "\n".join(lines)


def saved(answer: Json) -> str:
    verb = "Already saved as" if answer["outcome"] == "duplicate" else "Saved as"
    warning = " A secret in it was redacted." if answer["redacted"] else ""
    return f"{verb} {answer['id']} ({answer['address']}).{warning}"


def sessions(answer: Json) -> str:
    return "\n".join(f"{s['label']}  {counted(s['entries'], 'entry', 'entries')}" for s in answer["sessions"])


def suggestions(answer: Json) -> str:
    lines = []
    for suggestion in answer["suggestions"]:
        lines.append(
            f"Suggestion {suggestion['id']}: {suggestion['kind']} (likeness {suggestion['score']:.2f})"
        )
        lines += [
            f"  {member['id']} {one_line(member['title'], _TITLE_LENGTH)}" for member in suggestion["entries"]
        ]
    return "\n".join(lines)


def decided(answer: Json) -> str:
    added = f" Entry {answer['entry']} now generalises the group." if answer["entry"] else ""
    return f"Suggestion {answer['id']} is {answer['status']}.{added}"


def _team_headline(note: Json) -> str:
    author, title = quote(note["author"], 63), quote(note["title"], _TITLE_LENGTH)
    return f"{note['id']} {note['type']} {note['created_at'][:10]} by {author}: {title}"


def _short(parent: Json, part: Json) -> str:
    return f"{parent['id']}{part['address'].removeprefix(parent['address'])}"
