import pytest

from supervisor.rules.patch_lines import files_of


def test_each_line_is_numbered_on_its_own_side_and_none_is_taken_for_a_header():
    patch = "diff --git a/a b/a\nindex 1..2\n--- a/a\n+++ b/a\n@@ -4,2 +7,2 @@\n one\n--- two\n+++ 2\n\\ No newline\n"
    (file,) = files_of(patch)
    assert file.path == "a"
    assert file.lines == [
        ("note", "@@ -4,2 +7,2 @@", None, None),
        ("same", " one", 4, 7),
        ("removed", "--- two", 5, None),
        ("added", "+++ 2", None, 8),
        ("note", "\\ No newline", None, None),
    ]


@pytest.mark.parametrize(
    ("header", "path"),
    [
        ("a/a b/c b/a b/c\n--- a/a b/c\t\n+++ b/a b/c\t", "a b/c"),
        ("a/gone b/gone\ndeleted file mode 100644\n--- a/gone\n+++ /dev/null", "gone"),
        ("a/old b/new\nsimilarity index 100%\nrename from old\nrename to new", "new"),
        ("a/x y.png b/x y.png\nBinary files a/x y.png and b/x y.png differ", "x y.png"),
        (r'"a/\303\251\"ü" "b/\303\251\"ü"' + "\nnew file mode 100644", 'é"ü'),
    ],
)
def test_a_file_has_the_name_that_git_means(header, path):
    assert [file.path for file in files_of(f"diff --git {header}\n")] == [path]
