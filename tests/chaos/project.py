"""What a chaos team works on: a Python project with tests, hidden tests, large files in LFS and a submodule."""

from tests.support import runners

PRICE = "def total(prices):\n    return sum(prices)\n"
TEST = "from price import total\n\n\ndef test_total():\n    assert total([2, 3]) == 5\n"
HIDDEN_TEST = "from price import total\n\n\ndef test_other_total():\n    assert total([4, 4]) == 8\n"
LIBRARY_COMMITS = 60
# With no log of its own it could not be told what passed. A run on files that are not the commit's proves nothing.
# git cannot compare a large file while the disk is full, and never in a clone that a full disk has damaged.
WITNESS = """\
logs=$1 name=$2
shift 2
if "$@"; then result=pass; else result=fail; fi
if [ $name = check -a $result = pass ] && flake=$(ls "$logs/flakes" | head -1) && [ -n "$flake" ]; then
    rm "$logs/flakes/$flake" && result=flake
fi
for try in $(seq 40); do
    edited=$(git diff --name-only HEAD 2>>"$logs/witness-errors") && break
    edited=unknown
    sleep 0.5
done
echo "$name $(git rev-parse 'HEAD^{tree}') $result${edited:+-on-other-files}" >>"$logs/checks"
echo $result
[ $result = pass ]
"""
CHECK = """\
set -e
test -z "$(ls rows/*/broken 2>/dev/null)"
test "$(ls rows/*/clash 2>/dev/null | wc -l)" -le 1
test -s library/version
test -z "$(grep -ls git-lfs *.bin rows/*/*.bin)"
pytest -q
"""
FILES = {
    "shared": "start\n",
    "check.sh": CHECK,
    "price.py": PRICE,
    "tests/test_price.py": TEST,
    "pytest.ini": "[pytest]\npythonpath = .\ntestpaths = tests\n",
    "logo.bin": "A large file\n",
    ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n",
    ".gitignore": ".env\n__pycache__\n",
}


def equip(host):
    runners.give(host, "pytest")
    host.git("config", "--global", "protocol.file.allow", "always")
    host.git("lfs", "install", "--skip-repo")


def make(ground):
    """Return the repository, which has one commit, with its submodule at the library's first."""
    (ground.logs / "witness.sh").write_text(WITNESS)
    (ground.root / "hidden").mkdir()
    (ground.root / "hidden/test_hidden.py").write_text(HIDDEN_TEST)
    library = ground.make_repo("library", {"version": "0"})
    repo = ground.make_repo("disk/shop", FILES)
    ground.git("submodule", "add", "-q", library, "library", cwd=repo)
    ground.git("checkout", "-q", "--detach", cwd=repo / "library")  # As in a clone. On a branch, it would not follow.
    ground.git("commit", "-q", "--amend", "-m", "Open the shop", cwd=repo)
    for number in range(1, LIBRARY_COMMITS):
        ground.commit({"version": str(number)}, library)
    return repo


def witnessed(ground, name, command):
    return f"sh {ground.logs}/witness.sh {ground.logs} {name} {command}"


def checks(ground):
    hidden = f"python3 -m pytest -q -p no:cacheprovider {ground.root}/hidden"
    return {"check": witnessed(ground, "check", "sh check.sh"), "hidden_check": witnessed(ground, "hidden", hidden)}


def verify_command(ground, key):
    return witnessed(ground, f"verify-{key}", f"test -e proofs/{key}")
