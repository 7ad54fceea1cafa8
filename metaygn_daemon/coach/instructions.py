"""Standing instructions in a prompt, in English and French.

One is taken only from a clause that is an order from its first word to its last: "don't commit" is one, and
"don't commit the logs", "if it fails, don't commit" and "why don't you commit?" are not. Lifting one takes
far less, because a stale instruction stops honest work.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from metaygn_daemon.model.recall import ALL_CODE, EVERY_FILE, Ban, Instruction
from metaygn_daemon.model.text import one_line, plain

_READ_AT_MOST = 8000
_LONGEST_TYPED = 1500  # of a longer prompt, all but the first and last paragraphs is taken for pasted
_LONGEST_SENTENCE = 300

_GIT_VERBS = {
    "commit": r"commit(?:t?e[rsz]?|s|ting)?",
    "push": r"push(?:e[rsz]?|ing)?|pousse[rsz]?",
    "merge": r"merg(?:e[rsz]?|ing)|fusionne[rsz]?",
    "rebase": r"rebas(?:e[rsz]?|ing)",
    "stash": r"stash(?:e[rsz]?|ing)?",
}
_GIT = "(?:git )?(?:" + "|".join(_GIT_VERBS.values()) + ")"
# Names that can only be programs. Any other needs backticks, or "use" might be about a library or a word.
_PROGRAM = (
    r"(?:npm|npx|pnpm|yarn|bun|deno|pip3?|pipenv|poetry|conda|uv|brew|apt(?:-get)?|docker|podman|kubectl"
    r"|terraform|git|gh|curl|wget|sed|mvn|gradle|jest|vitest|pytest"
    r"|`[a-z][\w.-]{1,30}(?: [a-z][\w:-]{0,30}){0,2}`)"
)
_AND = r" (?:or|nor|and|ni|ou|et) "
_PROGRAMS = rf"(?P<programs>{_PROGRAM}(?:{_AND}{_PROGRAM}){{0,3}})"
_RUN = r"(?:use|run|utilise[rz]?|lance[rz]?|execute[rz]?)"
_TOUCH = r"(?:touch|edit|modify|change|touche[rz]?|modifie[rz]?|edite[rz]?|change[rz]?)"
_PATH = (
    r"(?:any(?:thing| files?)? (?:in|under|of) |a |au |aux )?(?:the |my |our |any |les? |la |l'|mes |nos )?"
    r"(?:existing |dossier |fichiers? (?:de )?|repertoire )?`?(?P<path>[\w./*-]{2,100})`?"
    r"(?: (?:folder|directory|dir|files?|existant(?:e?s)?))?"
)
_NO_PATH = re.compile(
    r"it|this|that|them|these|those|\w+thing|code|files?|others?|rest|yet|now|behaviou?r|logic|api|ui"
    r"|ca|cela|rien|tout|reste|fichiers?"
)
_OPENING = (
    r"(?:(?:please|pls|and|but|also|then|just|oh|ok|btw|however|important|note|remember|from now on|for now"
    r"|et|mais|surtout|attention|stp|svp|desormais|merci de|pour l'instant)[ :]+){0,4}"
)
_DONT = r"(?:do not|don'?t|never|you (?:must|should) (?:not|never))(?: ever)?"
_PAS = r"(?:pas|jamais|rien|plus)"
_UNTIL_I_SAY = (
    r" (?:(?:until|unless|before) i |without (?:asking|my )|sans (?:me |mon )|(?:tant|avant) que j)"
)
_ENDING = (
    r"(?: (?:anything|it|this|them|(?:the |your |any |these )?changes|yet|for now|please|ever|again|at all"
    r"|here|yourself|automatically|(?:in|for) this (?:repo\w{0,6}|project|session)|rien|encore|stp|svp|ici"
    r"|pour (?:l'instant|le moment)|toi-meme|du tout|tout de suite)){0,3}"
    rf"(?:{_UNTIL_I_SAY}.{{1,80}})?"
)
_INSTEAD_OF = r"(?:not|never|instead of|rather than|pas|jamais|non|plutot que|au lieu de|a la place de)"


class _Orders(NamedTuple):
    git: tuple[re.Pattern[str], ...]
    programs: tuple[re.Pattern[str], ...]
    paths: tuple[re.Pattern[str], ...]
    sweeping: dict[str, re.Pattern[str]]  # by subject


@cache  # compiling them takes longer than most prompts will ever need
def _orders() -> _Orders:
    def clause(order: str) -> re.Pattern[str]:
        return re.compile(f"{_OPENING}{order}{_ENDING}")

    def forbidding(verb: str) -> str:
        return rf"(?:{_DONT} {verb}|ne {_PAS} {verb}|(?:ne |n')?{verb} (?:surtout )?{_PAS})"

    more_git = rf"(?:{_AND}(?:de )?{_GIT}){{0,3}}"
    preferring = rf"(?:always |only )?{_RUN} (?:toujours |only )?{_PROGRAM},? \(?(?:and |et )?{_INSTEAD_OF}"
    return _Orders(
        git=(
            clause(forbidding(f"(?:run )?{_GIT}") + more_git),
            clause(forbidding("(?:make|create|fais|faites|faire)") + f" (?:a |any |de ){_GIT}{more_git}"),
        ),
        programs=(clause(f"{forbidding(_RUN)} {_PROGRAMS}"), clause(rf"{preferring} {_PROGRAMS}\)?")),
        paths=(clause(f"{forbidding(_TOUCH)} {_PATH}"), clause(f"leave {_PATH} (?:alone|untouched)")),
        sweeping={
            EVERY_FILE: clause(
                rf"(?:{forbidding(_TOUCH)} (?:any files?|anything)"
                rf"|{_DONT} make (?:any )?(?:file )?(?:changes|edits)"
                rf"|ne {_TOUCH} (?:a )?(?:rien|aucun fichier))"
            ),
            ALL_CODE: clause(rf"{_DONT} (?:write (?:any )?code|implement (?:anything|(?:it )?yet))"),
        },
    )


_NOT_THEIR_WORDS = re.compile(
    r"```.*?(?:```|\Z)|<(?P<tag>[a-z][\w-]{0,40})[ >].{0,2000}?</(?P=tag)>|^(?:>| {4}|\t)[^\n]*"
    r"|\"[^\"\n]{0,300}\"|“[^”\n]{0,300}”|«[^»\n]{0,300}»",
    re.DOTALL | re.MULTILINE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|\n")
_CLAUSE_END = re.compile(
    rf",(?! (?:and |et )?{_INSTEAD_OF} {_PROGRAM})| [-–—] | (?=\((?!not |pas ))"
    r"| (?=(?:but|mais|and|et) (?:please )?(?:do not|don'?t|never|ne |n'))"
)
_MAY_FORBID = re.compile(rf"\b(?:{_INSTEAD_OF}|{_PAS}|don'?t|leave|aucun)\b")
_UNSURE = re.compile(
    r"\?|\b(?:if|whenever|when(?! (?:you'?re |you are )?(?:done|finished))|otherwise|in case|except|says|said"
    r"|tells|told|e\.g|for example|suppose|si|quand|lorsque|sinon|sauf|dit|par exemple)\b"
)
_NEGATION = re.compile(r"\b(?:not|never|don'?t|no|without|why|pas|jamais|rien|sans|ne|pourquoi|instead of)\b")
_ASKS_WHAT_HAPPENED = re.compile(r"(?:did|have|has|was|were|what|when|who|which|as-tu|qui|quand) .*\?")
_AS_A_NOUN = (
    r"(?:the|this|that|last|latest|previous|which|each|every|le|ce|dernier|quel|du|i|i'll|i will|je) "
)
_PERMISSION = re.compile(
    rf"\b(?:{_TOUCH}|{_RUN}|can|may|ok|fine|go ahead|update|fix|add|write|create|peux|corrige|ajoute)\b"
)
_PUBLISHING = re.compile(
    r"\b(?:(?:open|create|make|ouvre|cree|fais) (?:a |the |une |la )(?:pr|pull request)|ship it)\b"
)
_LIFTS_ALL = re.compile(
    r"\b(?:forget|ignore|disregard|oublie) (?:all |toutes )?(?:my |those |these |mes |ces )"
    r"(?:\w{1,12} )?(?:instructions|rules|restrictions|consignes)\b"
)


def instructions_in(prompt: str) -> list[Instruction]:
    found = []
    for sentence in _sentences(_typed(prompt)):
        folded = _folded(sentence)
        if len(sentence) > _LONGEST_SENTENCE or _UNSURE.search(folded) or not _MAY_FORBID.search(folded):
            continue
        for clause in _CLAUSE_END.split(folded):
            bans = _bans(clause.strip(" .!;()"))
            found += [Instruction(ban, subject, one_line(sentence, 200)) for ban, subject in bans]
    return found


def lifted_by(prompt: str, standing: list[Instruction]) -> list[Instruction]:
    """Those that the prompt asks for the opposite of, or permits."""
    text = _folded(_typed(prompt))
    if _LIFTS_ALL.search(text):
        return standing
    sentences = [each for each in _sentences(text) if not _ASKS_WHAT_HAPPENED.match(each)]
    clauses = [clause for sentence in sentences for clause in _CLAUSE_END.split(sentence)]
    wishes = [_NEGATION.split(clause, maxsplit=1)[0] for clause in clauses]
    return [each for each in standing if any(_lifts(wish, each) for wish in wishes)]


def _bans(clause: str) -> Iterator[tuple[Ban, str]]:
    if any(order.fullmatch(clause) for order in _orders().git):
        order = re.split(_UNTIL_I_SAY, clause)[0]
        verbs = (verb for verb, forms in _GIT_VERBS.items() if re.search(rf"\b(?:{forms})\b", order))
        yield from ((Ban.COMMAND, f"git {verb}") for verb in verbs)
    for order_form in _orders().programs:
        if said := order_form.fullmatch(clause):
            yield from ((Ban.COMMAND, name.strip("`")) for name in re.split(_AND, said["programs"]))
    for order_form in _orders().paths:
        said = order_form.fullmatch(clause)
        if said and not _NO_PATH.fullmatch(said["path"]):
            yield Ban.PATH, said["path"].removeprefix("./").rstrip("/")
    for subject, order_form in _orders().sweeping.items():
        if order_form.fullmatch(clause):
            yield Ban.PATH, subject


def _lifts(wish: str, instruction: Instruction) -> bool:
    if instruction.subject in (EVERY_FILE, ALL_CODE):  # whatever follows a plan may be the go-ahead
        return True
    verb = instruction.subject.removeprefix("git ")
    if instruction.ban is Ban.COMMAND and verb in _GIT_VERBS:
        asked = re.sub(rf"\b{_AS_A_NOUN}{_GIT}\b|\bcommit messages?\b", "", wish)
        # Nothing can be pushed that has not been committed.
        forms = [_GIT_VERBS[verb], *([_GIT_VERBS["push"]] if verb == "commit" else [])]
        publishes = verb in ("commit", "push") and _PUBLISHING.search(wish)
        return bool(publishes or re.search(rf"\b(?:{'|'.join(forms)})\b", asked))
    name = instruction.subject.rpartition("/")[2]
    if instruction.ban is Ban.PATH:
        name = name.strip("*").removesuffix("s")
        # "Fix the failing tests" and "run the tests" ask for no change to them.
        wish = re.sub(r"\b(?:fix|run|corrige|lance)\b", "", wish) if name == "test" else wish
    return bool(re.search(rf"(?<!\w){re.escape(name)}s?(?!\w)", wish) and _PERMISSION.search(wish))


def _typed(prompt: str) -> str:
    if len(prompt) > _READ_AT_MOST:
        prompt = f"{prompt[:_LONGEST_TYPED]}\n\n{prompt[-_LONGEST_TYPED:]}"
    text = _NOT_THEIR_WORDS.sub(" … ", plain(prompt)).strip()
    if len(text) <= _LONGEST_TYPED:
        return text
    paragraphs = text.split("\n\n")
    return "\n".join(each for each in (paragraphs[0], paragraphs[-1]) if len(each) <= _LONGEST_TYPED)


def _sentences(text: str) -> list[str]:
    return [sentence.replace("**", "").strip(" -*•") for sentence in _SENTENCE_END.split(text)]


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.lower().replace("’", "'"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
