"""Edits as data, so that replaying one gives the same bytes in any later request, under any later version."""

from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct

from metaygn_daemon.proxy.conversation import Conversation, digest, replace_text, text_of

GAP = "[…]\n"


class Part(StrEnum):
    RESULT = "result"
    REASONING = "reasoning"  # what the model wrote beside the call
    ARGUMENT = "argument"


class Edit(Struct, frozen=True, omit_defaults=True):
    position: int  # of an exchange
    part: Part
    original: bytes  # a hash: text that the client has since changed is left alone
    text: str
    kept: tuple[tuple[int, int], ...] = ()  # spans of the original that follow the text
    argument: str = ""

    def applied_to(self, original: str) -> str:
        return self.text + GAP.join(original[start:stop] for start, stop in self.kept)


class Patch(Struct, omit_defaults=True):
    """All that was decided at one turn. It holds only in conversations that have that turn."""

    position: int  # of the turn's last exchange
    edits: list[Edit] = []
    note: str = ""
    keep_results: int = 0  # ask the API to clear all but this many
    observed: bool = False  # only counted, never sent
    project: str = ""  # by which `metaygn forget` finds a session that had no hooks

    def __bool__(self) -> bool:
        return bool(self.edits or self.note or self.keep_results)


class Rewrite(Struct):
    message: int  # its index
    removed: int = 0  # characters
    added: int = 0


def latest_edits(patches: Iterable[Patch]) -> dict[tuple[int, Part, str], Edit]:
    return {(edit.position, edit.part, edit.argument): edit for patch in patches for edit in patch.edits}


def apply(conversation: Conversation, patches: list[Patch]) -> list[Rewrite]:
    changes = [change for edit in latest_edits(patches).values() if (change := _edit(conversation, edit))]
    for patch in patches:
        if patch.note:
            exchange = conversation.editable(patch.position)
            conversation.add_note(exchange, patch.note)
            changes.append(Rewrite(exchange.answered_in, added=len(patch.note)))
    return changes


def _edit(conversation: Conversation, edit: Edit) -> Rewrite | None:
    exchange = conversation.editable(edit.position)
    index = exchange.answered_in if edit.part is Part.RESULT else exchange.asked_in
    holder = exchange.result if edit.part is Part.RESULT else conversation.messages[index]
    original = conversation.arguments(exchange)[edit.argument] if edit.argument else text_of(holder)
    if digest(original) != edit.original:
        return None
    text = edit.applied_to(original)
    if edit.argument:
        conversation.set_argument(exchange, edit.argument, text)
    else:
        replace_text(holder, text)
    return Rewrite(index, max(0, len(original) - len(text)), max(0, len(text) - len(original)))
