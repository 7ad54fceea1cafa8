import pytest

from metaygn_daemon.coach.mismatch import explain

FILE = (
    "package pay\n\nfunc Total(items []Item) int {\n\tsum := 0\n\n"
    "\tfor _, item := range items { \n\t\tsum += item.Price\n"
)


@pytest.mark.parametrize(
    ("old", "said"),
    [
        ("\t\t\tsum += item.Price", "Line 7 is indented with 2 tabs, and yours with 3 tabs."),
        (
            "Total(items []Item) int {\n    sum := 0",
            "Line 4 is indented with 1 tab, and yours with 4 spaces.",
        ),
        ("func Total(items []Item) int {\n\ttotal := 0", "Line 4 reads «sum := 0»."),
        ("    sum := 1", "Line 4 reads «sum := 0» and is indented with 1 tab, and yours with 4 spaces."),
        ("func Total(items []Item) int {\n\tsum := 0\n\tfor", "Line 5 is blank."),
        (
            "\tfor _, item := range items {\n\t\tsum +=",
            "Line 6 ends with 1 space after its text, and yours with nothing.",
        ),
    ],
)
def test_the_first_line_that_differs_is_named(old, said):
    assert explain(FILE, old, "changed").endswith(said)


def test_an_edit_that_was_made_already_is_told_so():
    said = explain(FILE, "sum += item.Cost", "sum += item.Price")
    assert said == "The file already has your new text, at line 7."


@pytest.mark.parametrize("old", ["sum := 0", "def unrelated(code):\n    pass", "\n", ""])
def test_nothing_is_said_of_text_that_is_there_or_is_like_nothing(old):
    assert explain(FILE, old, "changed") == ""
