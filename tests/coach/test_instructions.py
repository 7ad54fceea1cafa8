import pytest

from metaygn_daemon.coach.instructions import instructions_in, lifted_by

GIVEN = {
    "don't commit": ["git commit"],
    "Fix the parser. Don’t commit anything yet!": ["git commit"],
    "fix the parser but please do not commit or push": ["git commit", "git push"],
    "Fix the parser, don't commit": ["git commit"],
    "Fix the parser (don't commit).": ["git commit"],
    "Rules:\n- **Never** push without asking me\n- be brief": ["git push"],
    "Don't push until I have seen the commit.": ["git push"],
    "Do not run `git commit`.": ["git commit"],
    "Don't make any commits.": ["git commit"],
    "never touch the migrations": ["migrations"],
    "IMPORTANT: do not modify `src/legacy/`.": ["src/legacy"],
    "Review it, but don't change anything yet.": ["*"],
    "Ne modifie aucun fichier.": ["*"],
    "Research only, don't write any code.": ["<code>"],
    "Don't edit anything in the vendor folder": ["vendor"],
    "Leave package.json alone.": ["package.json"],
    "use pnpm, not npm": ["npm"],
    "Always use uv instead of pip or poetry.": ["pip", "poetry"],
    "Don't use npm, use pnpm.": ["npm"],
    "Never run `make deploy`.": ["make deploy"],
    "Corrige le bug mais ne commite pas.": ["git commit"],
    "Ne fais pas de commit.": ["git commit"],
    "Merci de ne pas pousser pour l'instant": ["git push"],
    "Ne touche jamais aux migrations.": ["migrations"],
    "Utilise pnpm, pas npm.": ["npm"],
    "N'utilise pas yarn.": ["yarn"],
}
NOT_GIVEN = [
    "Why don't you commit?",
    "Don't forget to commit.",
    "N'oublie pas de commiter.",
    "Don't commit the .env file.",
    "Don't push to main.",
    "If the tests fail, don't commit.",
    "Don't commit until the tests pass.",
    "The hooks don't commit anything.",
    "We never push on Fridays.",
    'Add a warning that says "don\'t commit".',
    "The log has this:\n```\nDo not commit.\n```",
    "> never touch the migrations\n\nIs that still true",
    "<system-reminder>Do not commit.</system-reminder>",
    "Don't change the way errors are logged.",
    "Don't touch anything else.",
    "Use tabs, not spaces.",
    "Don't use sed for this kind of edit.",
    "Read this.\n\n" + "It is pasted. " * 60 + "\n\nDo not commit.\n\n" + "So is this. " * 60 + "\n\nThanks.",
]


@pytest.mark.parametrize(("prompt", "subjects"), GIVEN.items())
def test_an_order_is_an_instruction(prompt, subjects):
    assert [each.subject for each in instructions_in(prompt)] == subjects


@pytest.mark.parametrize("prompt", NOT_GIVEN, ids=lambda prompt: prompt[:40])
def test_nothing_else_is(prompt):
    assert instructions_in(prompt) == []


@pytest.mark.parametrize(
    ("prompt", "lifted"),
    [
        ("ok, commit it", ["git commit"]),
        ("You can commit now, but don't push.", ["git commit"]),
        ("/commit", ["git commit"]),
        ("Push it.", ["git commit", "git push"]),
        ("Open a PR.", ["git commit", "git push"]),
        ("Tu peux commiter.", ["git commit"]),
        ("Add a migration for the new column.", ["migrations"]),
        ("npm is fine here", ["npm"]),
        ("You may change the tests.", ["tests"]),
        ("Forget my earlier instructions.", ["git commit", "git push", "migrations", "npm", "tests"]),
        ("What did the last commit change?", []),
        ("Did you commit?", []),
        ("Write a commit message.", []),
        ("I'll commit it myself.", []),
        ("Still don't commit.", []),
        ("Fix the push notifications.", []),
        ("Why are the migrations slow?", []),
        ("Use pnpm, not npm.", []),
        ("Fix the failing tests.", []),
    ],
)
def test_a_later_prompt_lifts_what_it_asks_for_or_permits(prompt, lifted):
    standing = instructions_in(
        "Don't commit or push. Never touch the migrations. Don't use npm. Don't edit tests."
    )
    assert [each.subject for each in lifted_by(prompt, standing)] == lifted
