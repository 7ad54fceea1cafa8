"""What a person's prompt asks for and how it sounds, in English or French."""

import re
import unicodedata

from metaygn_daemon.model.episodes import TaskType
from metaygn_daemon.model.text import plain

# The ask is in a prompt's first lines; what follows is detail.
_READ_AT_MOST = 1500
_HEADLINE = 200
_SHORT_PROMPT = 120


def _words(alternatives: str) -> re.Pattern[str]:
    """For folded text: lower case, without accents. A pattern's line breaks and indentation are left out."""
    return re.compile(re.sub(r"\n *", "", rf"\b(?:{alternatives})\b"))


# Where a request's verb stands: first in a sentence, courtesies aside.
_ASK = r"""(?:^|(?<=[.!?:,] )|(?<=\n))(?:(?:please|pls|ok|now|then|also|just|let's|(?:can|could|would) you
    |help me|(?:i|we)(?:'d like| want| need)(?: you)? to|peux[ -]tu|pouvez[ -]vous|tu peux|merci de
    |il faut|je (?:veux|voudrais)|stp|maintenant) ){0,3}"""

_VULNERABILITY = _words(
    r"""vulnerab\w+|cve-\d+|xss|ssrf|rce|owasp|(?:sql|command|shell|code) injection|injections? sql
    |(?:path|directory) traversal|privilege escalation|auth\w* bypass|open redirect|timing attack
    |security (?:audit|review|issues?|holes?|flaws?|fix|bugs?|risks?|problems?|advisory|headers)
    |for security|(?:csrf|brute.force) (?:protection|attacks?)|(?:leaked|exposed|hard-?coded) (?:api )?
        (?:secrets?|credentials?|keys?|tokens?|passwords?)
    |failles?|(?:audit|revue|probleme)s? de securite"""
)
# In order of precedence, for requests that start at the same word.
_REQUESTS = {
    TaskType.SECURITY: r"""harden|secure|sanitize|encrypt|securise[rz]?|durci[rs]|chiffre[rz]?
        |(?:rotate|revoke|hash) (?:\w+ ){0,3}(?:keys?|secrets?|credentials|tokens?|passwords?)
        |(?:add|implement|ajoute[rz]?|implemente[rz]?) (?:[\w']{1,30}[ ']){0,2}
            (?:auth(?:entication|orization|entification)?|oauth2?|2fa|access control)""",
    TaskType.RELEASE: r"""(?:release|publish|deploy|ship)(?! (?:\w+ )?(?:fails?|is|lock|event|message)s?\b)
            (?= (?:v?\d|it|this|the|a|to|version)|$)
        |(?:cut|prepare|tag|make|do|create|draft) (?:[\w.]+ ){0,3}release|tag v?\d+|bump (?:the )?version
        |publie[rz]?|deploie|deploye[rz]|mets? en prod\w*|mettre en prod\w*
        |(?:prepare[rz]?|sors|sortir) (?:la|une) (?:nouvelle )?(?:release|version|livraison)""",
    TaskType.ARCHITECTURE: r"""(?:re)?design|(?:re-?)?architect|concois|concevoir|concevez|repense[rz]?
        |how should (?:we|i) (?:structure|organi[sz]e|design|split)
        |(?:propose[rz]?|plan|draft|sketch|write|rethink) (?:[\w']{1,30}[ ']){0,3}(?:architecture|design|adr)
        |(?:split|break|migrate|decoupe[rz]?) (?:\w+ ){0,4}(?:monolithe?|microservices)""",
    TaskType.REFACTOR: r"""refactor\w*|rename|extract|simplify|clean ?up|tidy|de-?duplicate|split|move|inline
        |rewrite|moderni[sz]e|migrate|convert|remove (?:the )?(?:dead|unused|duplicate\w*)
        |(?:reorgani[sz]|restructur|optimi[sz]|renomm|simplifi|nettoy|deplac|factoris|decoup)e[rz]?
        |extrai(?:s|re)|nettoie|reecri(?:s|re)""",
    TaskType.BUGFIX: r"""fix|debug|repair|resolve|(?:make|get) (?:\w+ ){0,3}(?:pass|passing|green)
        |corrige[rz]?|repare[rz]?|debogue[rz]?|resous|resoudre|fai(?:s|re|tes) passer""",
    TaskType.FEATURE: r"""add|implement|create|build(?! (?:is|fails|failed))|write|support|allow|introduce
        |enable|feature request|(?:ajout|implement|cre)e[rz]?|ecri(?:s|re|vez)|permet(?:s|tre)""",
    TaskType.RESEARCH: r"""explain|describe|summari[sz]e|research|explore|review|investigate|look into
        |find out|(?:tell|show|walk) me|(?:compar|analy[sz]|expliqu|etudi)e[rz]?|decris|resume[rz]""",
}
_REQUEST = _words(f"{_ASK}(?:{'|'.join(f'(?P<{kind}>{verbs})' for kind, verbs in _REQUESTS.items())})")
_QUESTION = _words(
    r"""^(?:what|how|why|where|which|who|is there|are there|does|should (?:we|i)
    |comment|pourquoi|ou|quel(?:le)?s?|qu'est|est-ce|c'est quoi|a quoi|que fait)"""
)
_MALFUNCTIONS = r"""crash(?:es|ed|ing)|fail(?:s|ed|ing)|broken?|breaks|hangs|panics|raises|throws|no longer
    |(?:does|do|is|are|ca|wo)n'?t|cannot|(?:does|do|is|are) not|not working
    |plante(?:nt)?|echoue(?:nt)?|cassee?s?|(?:marche|fonctionne|passe)(?:nt)? (?:pas|plus)"""
_MALFUNCTION = _words(f"{_MALFUNCTIONS}|crash|fail|wrong")
_SYMPTOM = _words(
    rf"""{_MALFUNCTIONS}|bugs?|\w*errors?|\w*exception|traceback|crash|fail|failures?|regression|wrong\w*
    |incorrect\w*|unexpected\w*|invalid|leaks?|flaky|loses|instead of|to reproduce
    |(?:expected|actual) behaviou?r|bogues?|erreurs?|plantage|echecs?"""
)
# A report's title may start like an order: "Release 3.0 breaks nested fields".
_OBJECT_OR_CLAUSE = r"an?|the|that|which|who|when|why|if|so|for|to|une?|les?|la|qui|quand|si|pour"
_COMPLAINT = _words(
    rf"(?:of \w+ |(?!(?:{_OBJECT_OR_CLAUSE}) )[\w.-]+ ){{1,5}}(?!failing|failed|broken)(?:{_MALFUNCTIONS})"
)
_THEN_FIX = _words(
    r"^(?:investigate|look into|find|review|analy[sz]e|trouve)\b.*\b(?:and|then|et) (?:fix|corrige)"
)
_WISH = _words(r"feature request|new feature|would be (?:nice|great|useful|helpful)|i propose|ce serait bien")

_CLIENTS_NOTE = re.compile(
    r"<[a-z]+[-_][a-z_-]+[ >]|\[Request interrupted|\[MetaYGN |This session is being continued"
    r"|Stop hook feedback|Base directory for this skill"
)
_SLASH_COMMAND = re.compile(r"\s*/[\w:-]+(?:\s|$)")
_ASSENT = _words(
    r"""y|yes|yep|yeah|yup|ok|okay|k|sure|fine|good|great|nice|cool|perfect|excellent|right|correct|alright
    |agreed|approved?|lgtm|(?:sounds|looks) good(?: to me)?|that works|makes sense|got it|and|then
    |go(?: ahead| on| for it)?|do (?:it|that|both)|continue[rz]?|proceed|carry on|keep going|resume|next
    |please(?: do)?|thanks?(?: you)?(?: a lot)?|thx|ty|no (?:problem|worries|thanks)
    |(?:option )?(?:\d{1,2}|[a-d](?!'))|the (?:first|second|last) one
    |oui|ouais|d'accord|dac|parfait|super|genial|nickel|(?:tres )?bien|c'est (?:bon|parfait)|et
    |ca (?:marche|me va)|(?:vas|allez)[ -]y|fais[ -]le|poursuis
    |merci(?: beaucoup| bien)?|stp|svp|s'il (?:te|vous) plait"""
)
_EXASPERATION = _words(
    r"""wtf|ffs|ugh+|argh+|omg|damn\w*|fuck\w*|shit|come on|seriously|i (?:already |just )?(?:told you|said)
    |you broke|you(?:'re| are) not listening|not what i (?:asked|wanted|said|meant)
    |^(?:the )?same (?:error|thing|problem|issue)(?! for)
    |still (?:\w+ )?(?:broken|fail\w*|wrong|not|red|crash\w*|the same|nothing|errors?|does ?n[o']?t)
    |putain|merde|bordel|serieux|n'importe quoi|je t'ai (?:deja )?dit|meme (?:erreur|probleme)
    |toujours (?:pas|casse|pareil|rien|faux)|encore (?:casse|rate|faux)|t'as tout casse"""
)
_REBUFF = _words(
    r"""no+|nope|nah|wrong|why|what|huh|stop|again|try again|broken|useless|fix(?: (?:it|this|that))?
    |(?:does|did) ?n[o']?t work|not (?:working|fixed|that|right|it)|failed|fails
    |non+|faux|pourquoi|quoi|arrete|encore|recommence|casse|corrige|repare
    |(?:marche|fonctionne) (?:pas|plus)"""
)
_PADDING = _words(r"it's|that's|it|that|this|is|just|now|already|please|c'est|ca|ne|mais|le")


def task_type(prompt: str) -> TaskType:
    text = _folded(prompt[:_READ_AT_MOST])
    headline, _, details = text.partition("\n")
    headline = headline[:_HEADLINE]
    if _VULNERABILITY.search(headline):
        return TaskType.SECURITY
    if _COMPLAINT.match(headline) or _THEN_FIX.search(headline):
        return TaskType.BUGFIX
    if asked := _requested(headline):
        return asked
    if _QUESTION.match(headline) and len(details) < _HEADLINE:
        return TaskType.BUGFIX if _MALFUNCTION.search(headline) else TaskType.RESEARCH
    if _SYMPTOM.search(headline):
        return TaskType.BUGFIX
    if _WISH.search(text):
        return TaskType.FEATURE
    is_report = len(details) > _HEADLINE or _SYMPTOM.search(text)
    return TaskType.BUGFIX if is_report else _requested(text) or TaskType.FEATURE


def is_acknowledgement(prompt: str) -> bool:
    """Whether the prompt only lets the agent go on, and so sets no new goal."""
    if _SLASH_COMMAND.match(prompt[:_SHORT_PROMPT]):
        return True
    if len(prompt) > _SHORT_PROMPT or "?" in prompt:
        return False
    return _is_wordless(_ASSENT.sub("", _folded(prompt)))


def is_from_the_client(prompt: str) -> bool:
    """Whether it is the client's own note, such as of an interruption, and nothing that the person typed."""
    return bool(_CLIENTS_NOTE.match(prompt.lstrip()))


def is_curt(prompt: str) -> bool:
    """Whether a short prompt is terse or exasperated. A short instruction is neither."""
    if len(prompt) > _SHORT_PROMPT or is_acknowledgement(prompt):
        return False
    text = _folded(prompt)
    shouted = prompt.isupper() and len(text.split()) > 2
    if shouted or _is_wordless(text) or "??" in text or "?!" in text or _EXASPERATION.search(text):
        return True
    rest, rebuffs = _REBUFF.subn("", text)
    return rebuffs > 0 and _is_wordless(_PADDING.sub("", rest))


def _requested(text: str) -> TaskType | None:
    request = _REQUEST.search(text)
    return TaskType(request.lastgroup) if request and request.lastgroup else None


def _is_wordless(text: str) -> bool:
    return not any(map(str.isalnum, text))


def _folded(text: str) -> str:
    """People in a hurry leave out capitals and accents."""
    letters = unicodedata.normalize("NFKD", plain(text).strip().lower().replace("’", "'"))
    return letters if letters.isascii() else "".join(c for c in letters if not unicodedata.combining(c))
