from metaygn_daemon.guard.elisions import elision_in
from tests.guard.calls import rule_for

ELISIONS = """\
# ... rest of the file unchanged ...
// ... existing code ...
// ... (rest of the component remains the same)
/* ...other methods... */
{/* … existing routes … */}
<!-- rest of the page unchanged -->
# Rest of the code remains the same
// [previous implementation omitted for brevity]
// rest unchanged
/* original styles here */
// ... existing reducers ...
pass  # rest of the class
# implementation unchanged
# existing code goes here
# ... (unchanged)
// ... keep existing imports
// ... (200 more lines)
# The rest of the file is identical to the original
// No changes below this line
[... rest of file unchanged ...]
\"""... rest of module unchanged ...\"""
# Rest of your code goes here
// keep existing implementation
... everything else stays the same
-- ... le reste du fichier inchangé"""
COMMENTS = """\
# The rest of the rows are sorted below.
# Existing rows are left unchanged.
// ... and then retry
// other values are passed on as is
# Return the list unchanged
# Remaining bytes go to the next read...
  ...rest,
# ...
# Other functions
# Keep existing rows
# No changes below the threshold are reported
// Cuts the title to one line, and adds "..." if it was truncated
prompt = "never write // ... existing code ..."
// Previous versions kept the same layout"""


def test_only_a_comment_that_stands_for_code_is_an_elision():
    assert [line for line in ELISIONS.splitlines() if not elision_in(f"a\n  {line}\nb")] == []
    assert [line for line in COMMENTS.splitlines() if elision_in(line)] == []


def test_an_edit_asks_only_if_the_comment_takes_the_place_of_code():
    def edit(old, new):
        return rule_for({"tool": "Edit", "file_path": "cart.py", "old_string": old, "new_string": new})

    code = "a = 1\nb = 2\nc = 3\n"
    assert edit(code, "a = 2\n# ... rest unchanged\n") == "fs.elided"
    assert edit(code, f"{code}# ... rest unchanged\n") is None


def test_prose_may_quote_an_elision():
    for name in ("guide.md", "notes.org", "CHANGELOG"):
        assert rule_for({"tool": "Write", "file_path": name, "content": "// ... existing code ..."}) is None
