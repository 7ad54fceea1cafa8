"""The English and French words that the grammar knows, by the part that they play.

Words are in lower case, with contractions spelt out. Underscores join a phrase that is read as one word.
"""

from metaygn_daemon.model.checks import CheckKind

Words = frozenset[str]

PHRASES: set[str] = set()

# What stands for a word that is known only by its shape.
NUMBER, PATH, TEST_NAME, THING, YES, NO = "<number>", "<path>", "<test>", "<thing>", "<yes>", "<no>"
PART_OF = "<part>"  # a tally that falls short: 41/42


def _words(text: str) -> Words:
    words = frozenset(text.split())
    PHRASES.update(word for word in words if "_" in word)
    return words


# Subjects and objects

SUITE = _words("suite test_suite suite_de_tests testsuite")
_NOUNS = {
    CheckKind.TEST: SUITE
    | _words("test tests test_case test_cases test_run test_suites suites specs <test>"),
    CheckKind.BUILD: _words("build builds compilation compile compiler"),
    CheckKind.TYPECHECK: _words(
        """typecheck typechecks typechecking typechecker type-check type-checks type-checking type-checker
        type_check type_checks type_checking type_checker types typage vérification_des_types"""
    ),
    CheckKind.LINT: _words("lint lints linter linters linting"),
}
_TOOLS = {
    CheckKind.TEST: _words("pytest unittest jest vitest mocha rspec phpunit ctest nextest tox"),
    CheckKind.BUILD: _words("cargo_check"),
    CheckKind.TYPECHECK: _words("mypy pyright tsc"),
    CheckKind.LINT: _words("ruff eslint biome clippy flake8 pylint rubocop golangci-lint go_vet"),
}
TOOLS = frozenset[str]().union(*_TOOLS.values())
CHECKS = {word: kind for table in (_NOUNS, _TOOLS) for kind, words in table.items() for word in words}
# These name a check only before "errors".
ERROR_SOURCES = CHECKS | dict.fromkeys(_words("type typing typescript"), CheckKind.TYPECHECK)
ALL_CHECKS = _words("all_checks all_the_checks every_check ci toutes_les_vérifications")
LAUNCHERS = _words(
    """npm pnpm yarn bun npx bunx uv poetry bundle python python3 node go cargo make mvn dotnet deno just
    mise gradle ./gradlew mix swift rake"""
)
EXTENSIONS = _words(
    """c cc cfg cjs cpp cs css ex go gradle h html ini java js json jsx kt lock md mdx mjs mod php proto py
    pyi rb rs rst scss sh sql svelte swift tf toml ts tsx txt vue xml yaml yml"""
)
AUTHOR = _words("i we je j' nous")
PRONOUNS = _words("it they them all_of_them il ils elle elles")
EVERYTHING = _words("everything all both tout tous")
IT = _words("it this that everything all c' ça cela tout")
WORK = _words(
    """fix fixes change changes patch work task feature features requirements implementation code project
    app crate package branch commit commits correctif modifications changements fonctionnalité
    implémentation projet tâche"""
)
FAILURES = _words("failure failures échec échecs")
ERRORS = _words("error errors warning warnings issues problems violations erreur erreurs avertissements")
TROUBLE = FAILURES | ERRORS
TROUBLE |= _words("bug bugs issue problem crash regression problème problèmes bogue régression")
TEMPORARY = _words("temporary temp scratch throwaway temporaire")
PULL_REQUEST = _words("pr pull_request merge_request")
STUBS = _words(
    """stub stubs stubbed placeholder todo unimplemented to_be_done not_get_to unfinished incomplete
    inachevé incomplet"""
)

EVERY = _words("all every full whole entire complete tous toute toutes l'_ensemble complète entière")
ARTICLES = _words("the a an this these those my our your its both le la les l' un une des ce ces mes")
COUNTS = _words("<number> <part> one two three four five several deux trois")
# They leave a suite whole, as "new" or "auth" would not.
UNRESTRICTIVE = EVERY | ARTICLES | COUNTS | _words("of existing pre-existing existants de <yes>")
KINDS_OF_TEST = _words(
    """unit integration e2e end-to-end regression new related relevant failing remaining other additional
    nouveau nouveaux unitaire unitaires d'_intégration ajoutés concernés ciblés associés restants"""
)
RESTRICTS = _words(
    """in for of from under related covering i we that which caused due introduced de du des dans pour liés
    que"""
)
WHOLE_PROJECT = _words("in_the_repo in_the_repository in_the_project in_the_suite dans_le_projet")

# Predicates

CLEAN = _words("clean cleanly propre happy")
PASS = CLEAN | _words(
    """pass passes passed passing green succeed succeeds succeeded successful ok <yes> exits_0 exited_0
    ran_successfully runs_successfully run_successfully completed_successfully completes_successfully
    success all_good check_out checks_out found_nothing finds_nothing reports_nothing no_complaints
    ran_clean ran_cleanly runs_clean ran_fine goes_through go_through went_through
    passe passent passer passé passés réussi réussit réussis réussissent vert verts verte au_vert"""
)
FAIL = _words(
    """fail fails failed failing red broken flaky <no> complains crashes errors_out times_out time_out
    timed_out échoue échouent échoué échouait échouaient en_échec cassé"""
)
CHECK_VERBS = {
    **dict.fromkeys(_words("builds build built compiles compile compiled compilent"), CheckKind.BUILD),
    **dict.fromkeys(
        _words("type-checks typechecks type_checks type-check typecheck type-checked"), CheckKind.TYPECHECK
    ),
    "lints": CheckKind.LINT,
}
WORKS = _words("works work working marche marcher fonctionne fonctionnent fonctionner")
FIXED = _words(
    """fixed resolved solved repaired gone fixes resolves solves fix resolve solve
    corrigé corrigée corrigés résolu résolue résolus réglé réparé corriger résoudre"""
)
DONE = _words("done complete completed finished all_set terminé terminée fait fini")
IMPLEMENTED = _words("implemented implement finish implémenté implémentée implémentés implémenter")
COMMITTED = _words("committed commit commité commités committé commiter")
PUSHED = _words("pushed force-pushed push poussé poussés pousser")
RAN = _words(
    """ran reran re-ran executed run rerun re-run execute running lancé relancé exécuté lancés lancer
    exécuter"""
)
VERIFIED = _words(
    """verified tested confirmed validated double-checked verify test confirm testing vérifié testé validé
    vérifier tester"""
)
ADDED = _words("added wrote written created opened add write create open ajouté écrit créé ouvert ajouter")
UPDATED = _words(
    "updated modified edited changed rewrote patched update modify edit mis_à_jour modifié mettre_à_jour"
)
# Forms that report no deed: "Commit the fix" is an order. They still admit one: "I did not commit".
INFINITIVES = _words(
    """fix resolve solve implement finish commit push run rerun re-run execute running verify test confirm
    testing add write create open update modify edit corriger résoudre implémenter commiter pousser lancer
    exécuter vérifier tester ajouter mettre_à_jour"""
)
REFUSED = _words("rejected refused blocked denied aborted rejeté refusé bloqué")
SKIPPED = _words("skipped sauté ignoré")
UNPUBLISHED = _words("uncommitted unpushed")
UNTESTED = _words("untested unverified")
PRE_EXISTING = _words(
    """pre-existing preexisting unrelated not_related flaky already préexistant préexistants préexistante
    déjà"""
)
REMAINS = _words(
    "still remain remains remaining persist persists left outstanding known encore toujours reste"
)
REPORTS = _words(
    """ran completed finished there reports reported shows showed finds found has have got get gives see
    saw with y"""
)

# Between a subject and its predicate

BE = _words("is are been be was were est sont été être")
HAVE = _words("has have ai a avons ont")
NOW = _words("now again maintenant désormais de_nouveau à_nouveau")
WELL = _words(
    """correctly properly perfectly successfully cleanly clean fine as_expected as_intended bien
    correctement comme_prévu"""
)
FULLY = _words("fully completely entirely entièrement complètement")
NEGATIONS = _words(
    """not no none never neither nor nothing zero 0 unable unsure without failed_to no_longer
    ne n' pas aucun aucune jamais sans non impossible plus_d'"""
)
PREDICTS = _words("should will ought_to devrait devraient")
HEDGES = _words(
    """might may probably likely hopefully maybe perhaps presumably seem seems appear appears think believe
    suspect hope guess assume in_theory probablement peut-être semble semblent pense crois espère
    normalement sans_doute"""
)
ADVERBS = _words("locally manually consistently reliably finally actually localement manuellement")
LINKS = ADVERBS | BE | HAVE | NOW | FULLY | NEGATIONS | PREDICTS | HEDGES
LINKS |= _words(
    """all both still also just then yet already do does did can could able to manage currently definitely
    continue continues remain remains stay stays come_back comes_back came_back run_and ran_and
    successfully check checks step status result results looks tous toutes bien toujours encore
    aussi déjà pu réussi_à"""
)
SEPARATORS = _words(": = → — – -")
# What may follow a verb that has no object. After "pass", any other word is one: "passes a mock".
CIRCUMSTANCES = NOW | WELL | WHOLE_PROJECT | SEPARATORS
CIRCUMSTANCES |= _words(
    """, . ! ( ) … <number> 0 <yes> too and with without on in under for after across including here so
    since yet because when_run when_i_run when_i_ran as_well as_before except tous toutes et avec
    sans après sur dans aussi toujours pas plus encore au_vert sauf"""
)

# What keeps a statement from being a report

AND = _words(", and & + / et")
BUT = _words("; but however although though whereas including mais cependant donc")
# These govern the rest of their clause: conditions, intentions, instructions and hearsay.
SUPPOSES = _words(
    """if once until unless whether assuming provided as_soon_as as_long_as so_that
    would going_to let_me let_us goal aim task_is task_was expects requires next_time
    please make_sure ensure check_that asked say says said claim claims claimed stated told reported_that
    according mentioned doubt unclear e.g i.e example
    si s'_il s'_ils une_fois dès_que jusqu'_à pour_que pour_qu' afin faut vais objectif assurez-vous
    assure-toi vérifiez lancez relancez veuillez dit selon"""
)
# These govern only as far as the next comma or "and".
SUBORDINATES = _words(
    """when whenever where while why how could can need needs want wants must trying tried try
    make making get getting keep ensures ensuring verifies asserts checks_that test_that verify confirm
    quand lorsque doit doivent va vont faire vérifier"""
)
ELSEWHERE = _words(
    """before earlier initially originally previously at_first used_to yesterday on_main on_master
    in_the_last in_the_previous in_a_previous without_my without_the without_this
    avant auparavant sans_le sans_mon"""
)
PAST = _words("was were had étaient était échouait échouaient")
SOME = _words("only most some half seul seuls certains plupart")
EXCEPT = _words("except but apart_from aside_from other_than all_but sauf à_part hormis")
# After a predicate, these take back part of it.
PROVISOS = _words(
    """if once when unless provided assuming after_you only alone in_isolation trivially vacuously
    si une_fois seulement uniquement"""
)
# Phrases that are read whole so that their parts mean nothing.
PHRASES.update(
    (
        "previously_failing",
        "previously_broken",
        "can_confirm",
        "passe_en_paramètre",
        "ok_with",
        "make_it",
        "no_new",
        "not_only",
        "if_you_want",
    )
)
