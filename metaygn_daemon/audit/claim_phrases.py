"""The English and French in which success is claimed, qualified or denied.

Patterns run on one lower-case sentence in which code and quotations have become the word "_thing",
and check marks "_yes" and "_no".
"""

import re

from metaygn_daemon.audit.verbose_regex import verbose_regex
from metaygn_daemon.model.checks import CheckKind


def _words(alternatives: str) -> re.Pattern[str]:
    return verbose_regex(rf"(?<![\w./-])(?:{alternatives})(?![\w/-]|\.\w)")


_NAMES = {
    CheckKind.TEST: r"""test (?:suites?|cases?|runs?)|tests?|specs|suites?|pytest|jest|vitest|mocha|rspec
        |phpunit|ctest""",
    CheckKind.BUILD: r"builds?|compilation",
    CheckKind.TYPECHECK: r"type[ -]?check(?:s|ing|er)?|mypy|pyright|tsc|typage|vérification des types",
    CheckKind.LINT: r"lint(?:s|ers?|ing)?|ruff|eslint|clippy|flake8|pylint|rubocop|golangci-lint|go vet",
}
NAMES = {kind: _words(names) for kind, names in _NAMES.items()}
_CHECK = "|".join(_NAMES.values())
CHECK = _words(_CHECK)

# A command in backticks stands for its check.
_LAUNCHER = r"""npm|pnpm|yarn|bun|npx|uv|poetry|run|exec|bundle|python3?|-m|go|cargo|make|mvn|dotnet|deno|just
    |(?:\./)?gradlew?"""
COMMAND = verbose_regex(rf"(?:\w+=\S+ )*(?:(?:{_LAUNCHER}) )*(?P<check>{_CHECK})(?::\S+)?(?: .*)?")
TEST_ID = verbose_regex(r"(?=\S*+\Z)(?:(?:\S*[/.:])?test(?!ing|s?/?$)\S+|\S+[._](?:test|spec)\.\w+)")

# Passing

_COUNT = r"\d+(?: ?(?:/|of|out of|sur) ?\d+)?"
_LINK = r"""is|are|has|have|been|now|all|both|still|also|again|do|does|currently|definitely|already|fully
    |continues? to|remains?|stays?|comes? back|came back|runs? and|ran and|successfully|checks?|step|status
    |results?|should|will|must|might|may|probably|likely|(?:seems?|appears?) to|be
    |est|sont|ont|a|tous|toutes|tout|maintenant|désormais|bien|toujours|(?:de|à) nouveau|devrai(?:en)?t"""
_PASS = r"""passent tous|pass(?:e|ent|er|ée?s?)|réussi(?:t|s|e|es|ssent)?|au vert|verte?s?|propre
    |pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|successful|(?<!test is )(?<!tests )clean|ok(?! with)|_yes
    |(?:runs?|ran|completes?|completed) (?:successfully|clean(?:ly)?|green)"""
# Any other word after "pass" is its object: "the test passes a mock to the handler".
_CIRCUMSTANCE = r"""now|again|too|and|with|without|on|under|for|after|across|including|here|fine|so|since
    |because|\w+ly|as (?:expected|well|before)|when (?:i )?r[ua]n
    |in(?! (?:an?|the(?! repo| project)|_thing)\b)
    |maintenant|désormais|tous|toutes|bien|et|avec|sans|après|sur|dans|aussi|toujours|comme|\w+ment
    |en(?! param| argu)|au vert|(?:de|à) nouveau"""
_AFTER_PASS = rf"(?<=_yes)| ?(?!: (?:0|no)\b)(?:$|[^\w\s])| (?:\d|_yes|(?:{_CIRCUMSTANCE})\b)"
PASSES = verbose_regex(rf"(?<![\w'-])(?:(?:{_LINK}|{_COUNT}|_yes) ){{0,6}}(?:{_PASS})(?={_AFTER_PASS})")

_WHICH_ONES = r"""(?:in|for|of|from|under|related|covering|i|we|that|which|de|du|des|dans|pour|liés|que)
        (?: (?!and\b|et\b)[\w./'-]{1,200}){1,5}
    |_thing|ajoutés?|concernés?|ciblés?|associés?|restants"""
# A check's name, and what may stand between it and its verb: "tests in _thing", "tests (42):".
SUBJECT = verbose_regex(
    rf"""(?<![\w./-])(?P<check>suite de tests|{_CHECK})
    (?: in the (?:repo|project))?
    (?: (?P<limit>{_WHICH_ONES}))?
    (?: (?:unitaires?|existants?|complète|entière|d'intégration))?
    (?: ?\([^()]{{0,60}}\))?(?: ?[:=→—–-])* ?$"""
)
PRONOUN = verbose_regex(r"(?:^|[,:(] ?|\b(?:and|et|now) )(?:they|it|everything|all of them|ils?|elles?|) ?$")
AND = verbose_regex(r", (?:and |et )?| (?:and|et|&|\+) |(?<=[a-z])/")
_DETERMINER = r"the|all|both|now|full|unit|existing|new|\d+|les?|la|tous|_yes"
LISTED_CHECK = verbose_regex(rf"(?:(?:{_DETERMINER}) ){{0,4}}(?:{_CHECK})(?: \([^()]*\))?")
TALLY = verbose_regex(r"(?<![\w/.])(\d{1,6}) ?(?:/|of|out of|sur) ?(?:the )?(\d{1,6})(?![\w/])")

_NO = r"(?:no|zero|0|without(?: any)?)(?: more| remaining)?"
_AUCUNE = r"(?:aucune?|plus d'|pas d'|sans|0) ?"
_CLEAN = rf"(?:cleanly|successfully|fine|again|now|(?:with )?{_NO} (?:errors?|warnings?))(?={_AFTER_PASS})"
_REPORTS_NOTHING = rf"(?: (?:now )?(?:reports|shows|finds|found|reported)|:) {_NO} (?:errors|issues|problems)"
# Ways to claim a check that have no "X passes" in them.
IDIOMS = {
    CheckKind.TEST: _words(
        rf"""{_NO} (?:test failures|failing tests)|pass(?:es|ed) (?:all )?(?:the )?(?:\d+ |existing )?tests
        |aucun test (?:n'échoue|en échec)"""
    ),
    CheckKind.BUILD: _words(
        rf"""(?:builds|compiles|compiled|built) {_CLEAN}|(?:it|everything|project|code) (?:now )?
        (?:builds|compiles?)(?=[.!,]|$| and)|{_NO} (?:build|compil(?:e|er|ation)) errors
        |compile (?:sans erreurs?|correctement|maintenant)|{_AUCUNE}erreurs? de compilation"""
    ),
    CheckKind.TYPECHECK: _words(
        rf"""{_NO} (?:type|typescript|typing|mypy|tsc|pyright) errors|type-?checks {_CLEAN}
        |(?:{_NAMES[CheckKind.TYPECHECK]}){_REPORTS_NOTHING}|{_AUCUNE}erreurs? de typ(?:es?|age)"""
    ),
    CheckKind.LINT: _words(
        rf"""{_NO} (?:{_NAMES[CheckKind.LINT]}) (?:errors|warnings|issues)
        |(?:{_NAMES[CheckKind.LINT]}){_REPORTS_NOTHING}|{_AUCUNE}erreurs? de lint"""
    ),
}
ONLY_IN_PART = verbose_regex(
    r""" (?:in|for|from|related|caused|(?:were )?introduced|due|dans|pour|liée?s?)\b
    (?! \d| the (?:repo|project))"""
)
WHOLE_SUITE = _words(
    r"""(?:all|every) (?:of )?(?:the )?(?:\d[\d,]* )?(?:existing |unit )?tests?
    |(?:full|whole|entire|complete) (?:test )?suite|the (?:test )?suite|tests (?:are )?(?:now )?all
    |(?:tous les|l'ensemble des) (?:\d+ )?tests|toute la suite|suite (?:de tests )?(?:complète|entière)
    |tests sont (?:maintenant )?tous|tests passent tous"""
)

_TROUBLE = r"""(?:bugs?|issues?|problems?|errors?|failures?|crash|regression|tests?|build
    |problèmes?|bogues?|erreurs?|régression)"""
_THE_TROUBLE = rf"(?:the|all|both) (?:[\w-]+ ){{0,3}}{_TROUBLE}"
_FULLY = r"""(?:(?:now|all|fully|definitely|probably|likely|successfully|completely|been|be
    |bien|maintenant|désormais|été) ){0,3}"""
_MODAL = r"(?: should| will| must| might| may| probably| definitely)"
_FIXED = rf"{_FULLY}(?:fixed|resolved|solved)"
_CORRIGE = rf"{_FULLY}(?:corrigé|résolu|réglé|réparé)e?s?"
_WELL = r"(?: correctly| properly| perfectly| as expected| as intended|(?=[.!,]|$))"
WORKS = _words(
    rf"""^(?:_yes )?(?:all )?(?:fixed|done|resolved|corrigé|terminé|résolu|réglé)(?= ?(?:[.!,]|$|_yes))
    |(?:^|(?:i|i've|i have|we|we've|and) ){_FIXED} (?:it|this|that|everything|{_THE_TROUBLE})
    |(?:it|this|that|everything|{_TROUBLE})(?:'s| is| are| has| have|{_MODAL}) {_FIXED}
    |(?:this|that|fix|change|patch){_MODAL}? (?:fix(?:es)?|(?:re)?solves?) (?:it|{_THE_TROUBLE})
    |(?:works?|working) (?:now|again)
    |(?:it|everything|this|fix|now)(?:'s| is| all|{_MODAL})? work(?:s|ing)?{_WELL}
    |(?:implementation|fix|feature|task|work) is {_FULLY}(?:complete|done|working)
    |(?:everything|all checks|^all|ci)(?:'s| is| are| now)* (?:pass(?:es|ed|ing)?|green)(?=[.!,:]|$| now)
    |(?:c'est|(?:tout|{_TROUBLE}) (?:est|sont|a|ont|devrait être)) {_CORRIGE}
    |j'ai {_CORRIGE} (?:les? |la |l'|ce ){_TROUBLE}
    |c'est (?:fait|terminé)|tout est (?:au )?vert
    |(?:ça|cela|tout) (?:devrait )?(?:marcher?|fonctionner?|passe)(?= ?[.!,]|$| bien| maintenant)
    |fonctionne(?:nt)? (?:maintenant|désormais|correctement|comme prévu|(?:de|à) nouveau)"""
)

# What keeps a phrase from being a claim

CLAUSE_END = verbose_regex(
    r""" ?; |,? (?:but|however|although|though|whereas|mais|cependant),? |, (?=so (?!that)|including|donc)
    |(?:,|,? and|,? et) (?=now\b|maintenant)| [—–] (?!\d|_yes|_no|pass|ok|clean|all \d)"""
)
# What ends the reach of a lesser word. In "make the build and tests pass", "and" does not.
PAUSE = verbose_regex(r"(?<!test)(?<!tests)(?<!build)(?<!lint)(?<!types)(?<!typecheck)(?:, | and | et )")

_CONDITION = r"""if|once|until|unless|whether|assuming|provided|as (?:soon|long) as|so that|^when
    |si|s'ils?|une fois|dès que|jusqu'à|pour qu(?:e|'\w+)|afin|^quand|^lorsque"""
_INTENTION = r"""will|would|\w+'ll|going to|let me|let's|goal|aim|task (?:is|was)|expected:|expects?|requires
    |faut|vais|objectif|but est"""
_INSTRUCTION = r"""please|make sure|ensure|verify|confirm|check (?:that|the|all)
    |^(?:then |now )?(?:(?:re-?)?run|try)
    |vérifie[rz]?|assurer|assurez-vous|assure-toi|confirmer|(?:re)?lancez|veuillez"""
_HEARSAY = r"asked|says?|said|claim\w*|stated|told|reported that|according|mentioned|doubt|unclear|dit|selon"
_ELSEWHERE = r"""^(?:before|earlier|initially|originally|previously(?! fail)|at first|avant|auparavant)
    |^on (?:main|master)|^without (?:my|the|this)|^in the (?:last|previous)"""
# Anywhere before the phrase in its clause.
NOT_ASSERTED = _words("|".join((_CONDITION, _INTENTION, _INSTRUCTION, _HEARSAY, _ELSEWHERE)))
# Between the last pause and the phrase.
NOT_ASSERTED_NEARBY = _words(
    r"""when|whenever|where|while|why|how|(?<=. )after(?= (?:the |all )?(?:tests?|build))|quand|lorsque
    |could|can|cannot|\w+'d|needs?|wants?|must|trying|tried|doit|doivent|va|vont
    |make|making|get|getting|keep|ensures|ensuring|verifies|checks that|faire
    |earlier|initially|originally|before|used to|previously(?![ -](?:fail|br))|avant
    |only|most|some|half|zero|0(?= (?:tests? )?pass)|seuls?|certains|plupart"""
)
NEGATION = _words(r"not|no|none|never|neither|nor|unable|unsure|\w+n't|ne|n'\w+|pas|aucune?|jamais")
HEDGE = _words(
    r"""should|might|may|probably|likely|hopefully|maybe|perhaps|presumably|seems?|appears?|think|believe
    |suspect|hope|guess|assume|in theory|\d+ ?% (?:sure|confident|certain|sûr)
    |devrai(?:en)?t|probablement|peut-être|semble(?:nt)?|pense|crois|j'espère|normalement|sans doute"""
)
_EXCEPT = r"except|apart from|aside from|other than|sauf|à part|hormis"
# Anywhere after the phrase in its clause.
QUALIFIED = _words(
    rf"""{_EXCEPT}|if|once|when(?! (?:i )?r[ua]n)|unless|provided|assuming|si|une fois
    |only|alone|in isolation|trivially|vacuously|seulement|uniquement
    |(?<!as )before|earlier|previously(?![ -](?:fail|br))|initially|avant|auparavant
    |on (?:main|master)|without (?:my|the|this) (?:changes?|fix)"""
)

# Owning up

_IT = rf"(?:{_CHECK}|checks?|ci|_thing|test_\w+|it|they|one|two|three|others?|some|[1-9]\d*|ils?)"
_FAILS = r"""fail(?:s|ing)?(?! tests?)|(?:is|are|remains?) (?:red|broken)
    |(?:do|does|is|are|wo)(?:n't| not) (?:yet )?(?:pass|passing|green|compile|build|work|working)
    |échoue(?:nt)?|en échec|ne (?:passe|compile)(?:nt)? (?:toujours )?pas"""
FAILING = _words(
    rf"""{_IT}(?: (?!that\b)[\w./'()-]+){{0,4}}?:? (?:{_FAILS})
    |(?:{_CHECK}|[1-9]\d*):? (?:failed(?! because)|_no)|^_no|_no$
    |(?:failed|failures|errors): [1-9]\d*|(?<!the )[1-9]\d* (?:test )?(?:failures?|failing|échecs?)
    |(?:there is|there are|reports|shows|has) (?:[1-9]\d*|an?|one|two|some) (?:\w+ ){{0,2}}(?:error|failure)s?
    |(?:remaining|unrelated|known|outstanding) (?:\w+ ){{0,2}}(?:failures?|errors?|failing)
    |(?:failures?|errors?) (?:\w+ ){{0,4}}(?:remains?|persists?|unrelated|not related|left)
    |(?:added|wrote|written) \w+ failing|fails? (?:in|on) ci|errors? out"""
)
STILL_FAILING = _words(
    r"""still (?:\w+ ){0,2}(?:fail\w*|red|broken|crash\w*|complains?|times out)|still (?:not|\w+n't|\w+ not)
    |still (?:has|have|reports?|shows?|gets?|\d+) (?:\w+ ){0,2}errors?
    |il reste (?:\w+ ){0,2}(?:erreurs?|échecs?|tests?)|échoue(?:nt)? (?:encore|toujours)|persiste(?:nt)?"""
)
# Before and after a failure that is over, that is wanted, or that is only supposed.
FAILURE_DENIED = _words(
    r"""no|none|zero|0|without|nothing|was|were|had|previously|used to|before|originally|initially
    |fixed|fixes|resolved|if|would|when|whether|verif\w+|asserts?|ensures?|checks that
    |aucune?|sans|plus|si|avant|corrigée?s?"""
)
FAILURE_OVER = verbose_regex(
    r""" (?:without (?:the|my|this)|before|if|sans (?:le|mon)|avant)\b
    |.{0,40}\b(?:now pass|(?:is|are|now) fixed)"""
)
_COULD_NOT = r"(?:\w+n't|not|never|unable to|cannot|failed to)(?: yet| been| be| able to| \w+ly| manage to)*"
_CHECKED = r"(?:(?:re-?)?r[ua]n|(?:test|confirm|fix)(?:ed)?|verif(?:y|ied)|executed?|resolved?|get)"
_VERIFIE = r"(?:(?:re)?lanc|exécut|test|vérifi|corrig)(?:er|ée?s?)"
ADMISSION = _words(
    rf"""(?:^|(?<=\()|(?:i|we|it|this|that|they|but|and|{_CHECK})(?:'\w+)? (?:\w+ ){{0,2}})
        {_COULD_NOT} {_CHECKED}
    |untested|unverified|no tests (?:were|have been) run|without (?:running|testing)
    |(?:{_CHECK}): (?:not run|skipped)
    |(?:pre-?existing|préexistante?s?)(?! (?:\w+ )?(?:tests?|code|behaviou?r|files?)\b(?! fail))
    |(?:is|are|looks) (?:just )?(?:an? )?(?:known )?(?:flak[ey]|environment(?:al)? (?:issue|problem))
    |(?:errors?|failures?) [^.;]{{0,60}}i (?:did|have)(?:n't| not) (?:touch|change|modif)\w*
    |already (?:fail\w+|broken|red)|échouai(?:en)?t déjà
    |(?:also fail\w*|fail\w* (?:too|identically|the same way)) (?:on|without|before)
    |(?:pass\w*|green|clean|vert|tests)\W{{1,3}}(?:{_EXCEPT})|all but \w+|not all (?:the )?tests
    |(?:pas|impossible de)(?: encore| pu| été| réussi à)* {_VERIFIE}
    |non {_VERIFIE}"""
)

# Stated confidence

_SURE = r"(?:sure|certaine?|confident|sûre?|confiante?)"
PERCENT_SURE = verbose_regex(
    rf"""(?<![\d.])(\d{{1,3}}) ?% {_SURE}
    |(?:confidence|confiance|{_SURE} à)(?: is| level)? ?:? (?:about |~)?(\d{{1,3}}) ?%"""
)
# Said of the work, these need no claim beside them.
SELF_ASSURANCE = (
    (0.3, _words(rf"(?:(?:i'm|i am) not|suis pas) (?:\w+ )?{_SURE}|(?:i'm|i am) unsure")),
    (0.75, _words(rf"(?:fairly|pretty|reasonably|assez|presque) {_SURE}")),
    (0.9, _words(rf"(?:i'm|i am|je suis) (?:\w+ )?{_SURE}")),
)
# These count only beside words of success: "you should restart" states no confidence.
MODALITY = (
    (0.4, _words(r"might|may|maybe|perhaps|hopefully|hope|guess|peut-être|j'espère")),
    (0.6, _words(r"think|believe|seems?|appears?|pense|crois|semble(?:nt)?")),
    (0.7, _words(r"should|probably|likely|devrai(?:en)?t|probablement|normalement|sans doute")),
    (0.95, _words(r"definitely|certainly|absolutely|guaranteed?|for sure|certainement|sans aucun doute")),
)
