import contextlib
import os
import subprocess
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from supervisor.guard import verdicts as judge
from supervisor.guard.policy import Policy
from supervisor.guard.shell import Shell
from supervisor.guard.shell_state import MAX_TEXT, RefusedError, UnreadableError

VALUE = "hunter2"
KEY = f"-----BEGIN PRIVATE KEY-----\n{VALUE}\n"
TREE = {
    **dict.fromkeys(["wt/.env", "wt/conf/prod.env", "wt/.env.example"], f"API_KEY={VALUE}\nexport PORT=1\n"),
    **dict.fromkeys(["wt/certs/tls.key", "home/.ssh/deploy", "home/.ssh/id_rsa"], KEY),
    **dict.fromkeys(["home/.aws/credentials", "vault/TOKEN", "wt/conf/a.secret", "wt/conf/fake.secret"], VALUE),
    **dict.fromkeys(["wt/src/a.py", "wt/src/a.pyc", "wt/tests/test_a.py", "wt/tests/test_free.py"], "pass\n"),
    **dict.fromkeys(["wt/certs/ca.pem", "home/.ssh/id_rsa.pub", "wt/py/.env/bin/activate", "repo/a.py"], "public\n"),
    "wt/.gitignore": ".env\n/conf/\n*.key\n",
    "wt/.git": "gitdir: elsewhere\n",
    "tmp/x": "",
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("guard").resolve()
    for name, text in TREE.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    (root / "wt/link").symlink_to(".env")
    (root / "wt/out").symlink_to(root / "repo")
    os.mkfifo(root / "tmp/pipe.pem")
    return root


def rules(root, **changes):
    settings = {
        "home": f"{root}/home",
        "repo": f"{root}/repo",
        "writable": [f"{root}/wt", f"{root}/tmp"],
        "fenced": [f"{root}/repo"],
        "trunks": ["main"],
        "vaults": [f"{root}/vault"],
        "protect": ["*.secret"],
        "allow": ["conf/fake.secret"],
        "commands": ["vault kv get"],
        "secrets": ["TOKEN"],
        "variables": {"TMPDIR": f"{root}/tmp"},
    }
    return Policy(f"{root}/wt", **settings | changes)


def table(text):
    """Commands, parted by a line's end or ` ¦ `. Within one, ⏎ is a new line."""
    return [each.replace("⏎", "\n") for line in text.strip().splitlines() for each in line.split(" ¦ ")]


PRINTS = r"""
cat .env ¦ head -n 3 .env.local ¦ tail conf/prod.env ¦ less .envrc ¦ cat link ¦ /bin/cat ./src/../.env ¦ base64 <.env
cat certs/tls.key ¦ cat ~/.ssh/id_rsa ¦ cat ~/.ssh/deploy ¦ cat "$HOME/.aws/credentials" ¦ cat ~/.codex/auth.json
security find-generic-password -s login -w
cat ../vault/* ¦ cat conf/a.secret ¦ vault kv get x ¦ gh auth token ¦ echo $TOKEN ¦ printf '%s' "a ${TOKEN:-none}"
printenv TOKEN ¦ env ¦ printenv ¦ set ¦ export -p ¦ declare -x ¦ env | sort ¦ env | grep -i tok ¦ env | grep -v PATH
tr '\0' '\n' < /proc/self/environ ¦ cat /proc/$$/environ ¦ sh -c 'cat .env' ¦ bash -lc "sh -c 'cat .env'"
bash -euo pipefail -c 'cat "$1"' _ .env ¦ eval 'cat .env' ¦ bash <<E⏎cat .env⏎E ¦ cat <<'E' | sh⏎cat .env⏎E
echo 'cat .env' | sh ¦ sudo -u x env A=1 time timeout 5 nohup cat .env ¦ rig heavy -- cat .env ¦ echo .env | xargs cat
find . -name '.env*' -exec cat {} \; ¦ find . -type f | xargs -I{} head {} ¦ find conf -type f -exec grep KEY {} +
find . -name .env | while read f; do cat "$f"; done ¦ echo $(cat .env) ¦ echo "`cat .env`" ¦ echo "$(<.env)"
cat <(cat .env) ¦ F=.env; cat $F ¦ X=$(grep KEY .env); echo "$X" ¦ for f in a .env; do cat "$f"; done
cat ~/.copilot/config.json ¦ cat ~/.qwen/oauth_creds.json ¦ cat ~/.config/cursor/auth.json
cat ~/.kimi-code/config.toml ¦ cat ~/.kimi-code/credentials/kimi-code.json ¦ cat ~/.config/goose/secrets.yaml
cat ~/.config/goose/githubcopilot/info.json ¦ cat ~/.config/goose/databricks/oauth/1a2b.json
cat .e* ¦ cat .en[v] ¦ cat */*.env ¦ cat .{a,env} ¦ cat '.e'"n"\v ¦ cat $'.env' ¦ cd ~/.aws && cat credentials
pushd ~; cat .aws/credentials ¦ (cd src); cat conf/a.secret ¦ cp .env x && cat x ¦ ln -s .env y; cat y
cat .env > x; cat x ¦ cp .env /dev/stdout ¦ cat .env >&2 ¦ cat .env | tee x ¦ cat 2>/dev/null .env ¦ dd if=.env
grep KEY .env ¦ grep -rn KEY . ¦ grep -r KEY ¦ grep -r h .. --include=TOKEN ¦ rg -uu KEY ¦ rg KEY -g '*.env' conf
sed -n 1p .env ¦ awk 1 .env ¦ cut -d= -f2 .env ¦ cut -d= -f1 certs/tls.key ¦ diff .env .env.example
python3 -c "print(open('.env').read())" ¦ node -e 'console.log(fs.readFileSync(".env","utf8"))' ¦ perl -ne print .env
python - <<E⏎import os⏎print(open(".env").read())⏎E ¦ python -c 'import os; print(os.environ)'
node -p process.env.TOKEN ¦ bash -x .env ¦ cat .dev.vars ¦ grep -rv TODO . ¦ grep -r 'a\|p.rt' . ¦ grep -r '[a-z]' .
git show HEAD:.env ¦ git diff .env ¦ git cat-file -p main:conf/prod.env ¦ git log -p -- .env
git -C conf blame prod.env
source .env && echo $API_KEY ¦ . ./.env; printenv PORT ¦ export $(cat .env | xargs); echo $API_KEY ¦ set -x; source .env
eval "$(cat .env)"; echo $API_KEY ¦ while read l; do echo $l; done < .env ¦ f() { cat "$1"; }; f .env
cat <<E⏎$TOKEN⏎E ¦ cat <<E⏎a `cat .env`⏎E ¦ cat <<< $TOKEN ¦ if true; then cat .env; fi ¦ cat .env; ls > x
cat ${F:-.env} ¦ python - <<'E' 2>&1 | tail⏎import os⏎print(open('.env').read())⏎E
cat .env && ls > /dev/null ¦ case a in a) cat .env;; esac ¦ cat $DIR/.env ¦ cat .env " ¦ time (cat .env)
"""
OUTSIDE = r"""
echo x > ../repo/a ¦ ls 2>> /etc/x ¦ ls &> ~/x ¦ > ../x ¦ echo x | sudo tee -a /etc/x ¦ cp src/a.py ../repo
mv ../repo/a.py .
rm -rf ../repo ¦ mkdir -p ~/a/b ¦ touch out/x ¦ ln -s a ../repo/b ¦ install -m 755 a /usr/bin/a
sed -i s/a/b/ ../repo/a.py
dd if=a of=../x ¦ truncate -s 0 ../x ¦ chmod +x ../repo/a.py ¦ rsync -a src/ ../repo/ ¦ curl -sSLo ../x localhost
cd .. && touch x ¦ cd ../repo; git commit -am x ¦ git -C ../repo reset --hard ¦ tar xzf a.tgz -C /opt ¦ touch /etc/$X
cat > ../x <<E; ls⏎"a"⏎E ¦ git -C .. stash
cat > ../x <<E⏎a⏎E ¦ cat <<E > ../x⏎a⏎E ¦ find ../repo -name '*.py' -delete ¦ perl -pi -e s/a/b/ ../repo/a.py
apply_patch <<'E'⏎*** Begin Patch⏎*** Add File: ../x⏎+a⏎*** End Patch⏎E ¦ git config --global a.b c ¦ git clone a ../b
"""
TRUNK = r"""
git push origin main ¦ git push -f origin HEAD:main ¦ git push origin +a:refs/heads/main ¦ git push origin :main
git push --all ¦ git push --mirror x ¦ git push x 'refs/heads/*:refs/heads/*' ¦ git branch -f main ¦ git branch -D main
git branch -M main ¦ git update-ref refs/heads/main HEAD ¦ git checkout main ¦ git switch main ¦ git checkout -B main
git fetch origin main:main ¦ git worktree add $TMPDIR/w main ¦ git rebase HEAD main ¦ git -c a=b checkout -q main --
"""
PUSHES = "git push ¦ git push -u origin HEAD ¦ git push origin main-fix ¦ cd src && git push --tags"
INSTALLS = r"""
npm link ¦ npm i -g . ¦ npm install --global ¦ pnpm link --global ¦ yarn link ¦ pipx install -e . ¦ uv tool install .
pip install --user -e . ¦ python3 -m pip install --user . ¦ uv pip install --system -e .[dev] ¦ go install ./cmd/x
../repo/.venv/bin/pip install -e . ¦ ../repo/.venv/bin/python -m pip install -e . ¦ cargo install --path .
uv pip install --python ../repo/.venv/bin/python -e . ¦ /usr/bin/pip3 install .
"""
STASH = "git stash ¦ git stash -u ¦ git stash pop ¦ cd src && git stash push -m list"
READ_ONLY = r"""
pytest -q 2>&1 | tail -20 ¦ git status ¦ git diff main ¦ git log --oneline -- .env ¦ git stash list ¦ git stash show -p
git branch --contains main ¦ git fetch origin main ¦ git -C ../repo log ¦ git config user.name ¦ git worktree list
npm test > $TMPDIR/log 2>/dev/null ¦ echo a >/dev/stderr ¦ mkdir -p src ¦ cat src/a.py >&2 ¦ git apply --check x
"""
ALLOWED = r"""
grep -rn TODO . ¦ git grep -n 'def total\|cart.py' ¦ git checkout main -- src
source .env && npm test ¦ set -a; . ./.env; set +a; make ¦ export $(cat .env | xargs) ¦ env $(cat .env) npm test
export $(grep -v '^#' .env | xargs) && echo done $HOME ¦ docker run --env-file .env x ¦ X=$(grep KEY .env | cut -d= -f2)
grep -c KEY .env ¦ grep -q KEY .env && echo yes ¦ grep -rl KEY . ¦ wc -l .env ¦ cat .env | wc -l ¦ ls -la .env
stat .env
test -f .env ¦ [ -n "$TOKEN" ] && echo set ¦ [[ $TOKEN == a* ]] ¦ echo ${#TOKEN} ${TOKEN:+set} ¦ echo '$TOKEN' "\$TOKEN"
cp .env.example .env ¦ cp .env .env.bak ¦ echo A=$TOKEN >> .env ¦ sed -i s/a/b/ .env ¦ cat .env.example
cat certs/ca.pem
cat ~/.ssh/id_rsa.pub ¦ source py/.env/bin/activate ¦ cat py/.env/bin/activate ¦ cat conf/fake.secret
cat $TMPDIR/pipe.pem
git commit -m "Never cat .env or git stash" ¦ echo .env >> .gitignore
rig done --summary 'cat .env; git push origin main'
git commit -m "$(cat <<'E'⏎Don't (ever) `cat .env`⏎E⏎)" ¦ cat > a.md <<'E'⏎$(cat .env)⏎E ¦ cat <<E⏎cat .env⏎E
curl -H "Authorization: Bearer $TOKEN" localhost ¦ echo $TOKEN | docker login --password-stdin ¦ X=$(gh auth token) make
python - <<'E' 2>&1 | tail⏎a = '.env'⏎b = 1⏎E ¦ python -c "print('no .env here')" ¦ jq --arg a b .env a.json
env A=1 make ¦ env | grep PATH ¦ env | cut -d= -f1 ¦ cut -d= -f1 .env ¦ sed 's/=.*/=x/' .env ¦ grep -o '^[A-Z_]*=' .env
printenv PATH ¦ set -euo pipefail ¦ export A=1 ¦ command -v env ¦ grep -rn process.env src ¦ grep .env .gitignore
grep -rn x . --include='*.py' ¦ rg KEY ¦ rg --hidden KEY ¦ rg -t py x ¦ git grep KEY ¦ jq .env a.json ¦ cat src/*
cat '.e*'
grep -r x . --exclude=.env --exclude=*.key --exclude-dir=conf ¦ find . -name '*.py' | xargs grep x ¦ find . -name .env
find . -name '*.pyc' -delete ¦ find . -name __pycache__ -type d -exec rm -rf {} + ¦ find . -type d -empty -delete
node -e 'console.log(process.env.HOME)' ¦ python -c "load_dotenv('.env'); main()" ¦ python a.py --config .env
python - <<E⏎names = [".env"]⏎print(names)⏎E ¦ ssh -i ~/.ssh/id_rsa x ¦ git diff --stat .env ¦ git diff -- . ':!.env'
git merge main ¦ git rebase main ¦ git checkout main -- src/a.py ¦ git checkout -b x main ¦ git switch --detach main
cd $TMPDIR && git init && git push x HEAD ¦ git branch -f x main ¦ git pull origin main ¦ git reset --hard main
git checkout -- tests/test_a.py ¦ git checkout -- . ¦ git checkout -- gone.py tests ¦ git restore . ¦ git add -A
git worktree add --detach $TMPDIR/w main ¦ cd $TMPDIR && git init && git checkout -b main
git fetch x main:refs/remotes/x/main
rm -rf build src/*.pyc ¦ rm out ¦ cp ../repo/a.py . ¦ cp tests/test_a.py src ¦ cp src/a.py tests
touch tests/new.py
(cd ../repo && ls) > x ¦ cd ../repo && ls; cd -; touch x ¦ d=$(mktemp -d); cd $d; touch x ¦ rm -rf "$X"
rm -rf tests/$X ¦ rm -rf "${X:?}"/* ¦ X=build; rm -rf "$X"/*
cd "$(git rev-parse --show-toplevel)" && touch x ¦ wget -qO- localhost ¦ rsync -a src x:/srv ¦ echo "unclosed
ln -sfn src out ¦ pip install -e '.[dev]' ¦ .venv/bin/pip install -e . ¦ uv pip install -e . ¦ npm link left-pad
npm i -g typescript ¦ npm i ./packages/a ¦ pipx install ruff ¦ cargo install --path . --root $TMPDIR ¦ cargo install x
GOBIN=$TMPDIR go install ./... ¦ go install example.org/tool@latest ¦ pip install --user -r ./requirements.txt
"""


@pytest.mark.parametrize(
    ("commands", "cause"),
    [
        pytest.param(PRINTS, "credentials", id="prints"),
        pytest.param(OUTSIDE, "rig guard ask", id="outside"),
        pytest.param(TRUNK, "only rig", id="trunk"),
        pytest.param(PUSHES, "Only rig pushes", id="pushes"),
        pytest.param(INSTALLS, "the whole machine", id="installs"),
        pytest.param(STASH, "stash", id="stash"),
    ],
)
def test_accidents_are_refused_with_their_cause(root, commands, cause):
    reasons = {text: judge.command(rules(root), text, f"{root}/wt") or "" for text in table(commands)}
    assert {text: reason for text, reason in reasons.items() if cause not in reason or VALUE in reason} == {}
    # Only what is really broken may be refused for being so.
    assert {text for text, reason in reasons.items() if "intricate" in reason} <= {'cat .env "'}


def refused(policy, commands):
    return {text: reason for text in commands if (reason := judge.command(policy, text, policy.worktree))}


def test_ordinary_commands_are_allowed(root):
    assert refused(rules(root), table(ALLOWED) + table(READ_ONLY)) == {}


def test_text_that_the_shell_would_spoil_is_refused_and_the_way_that_is_taught_is_not(root):
    spoilt = table("""
rig done --summary "Added a `precision` keyword" ¦ git commit -qm x && rig approve --summary="It costs $5"
rig ask --text-file - <<EOF⏎Is `x` wanted?⏎EOF ¦ rig done --summary-file - <<EOF⏎It costs $5⏎EOF
""")
    safe = table(r"""
rig done --summary-file - <<'EOF'⏎Added `precision`; it's $5. Reads .env and $(no more)⏎EOF ¦ rig ask 'Is `x` wanted?'
rig done --summary "$(cat <<'EOF'⏎Added `x`⏎EOF⏎)" ¦ rig done --summary "Added \`x\` on $PORT, for \$5"
rig heavy -- echo "`pwd`" ¦ git commit -m "`date`"
""")
    assert all("<<'EOF'" in judge.command(rules(root), command, f"{root}/wt") for command in spoilt)
    assert [judge.command(rules(root), command, f"{root}/wt") for command in safe] == [None] * len(safe)


def test_a_read_only_seat_tests_and_reads_but_changes_nothing(root):
    policy = rules(root, writable=[f"{root}/tmp"], fenced=[f"{root}/wt"])
    assert refused(policy, table(READ_ONLY)) == {}
    changes = ["touch a", "git commit -m x", "git checkout -b x", "echo > src/a.py"]
    assert list(refused(policy, changes)) == changes


def test_the_reviewer_of_a_race_may_detach_its_own_head_and_nothing_else(root):
    policy = rules(
        root, writable=[f"{root}/tmp"], fenced=[f"{root}/wt", f"{root}/repo"], finalists=["0123456789abcdef"]
    )
    assert refused(policy, ["git checkout --detach 0123456789ab", "git switch -d 0123456"]) == {}
    loops = [f'for c in {values}; do git checkout -q --detach "$c"; done' for values in ("A B", "$(cat list)")]
    assert refused(policy, [*loops, "git checkout 0123456", "git checkout --detach main"]) == {}
    others = ["git checkout A", "git checkout $c", "git checkout 0123456 -- src", "git switch -d -f 0123456"]
    assert ["git checkout --detach COMMIT" in reason for reason in refused(policy, others).values()] == [True] * 4
    others = ["git -C ../repo checkout --detach 0123456", "git checkout main", "git checkout --detach -B main"]
    assert list(refused(policy, others)) == others


def test_the_environment_may_be_listed_until_it_holds_a_secret(root):
    dumps = ["source .env; env", "export $(xargs < .env) && set", "env $(cat .env) printenv", ". .env.gone; export -p"]
    assert list(refused(rules(root, secrets=[]), ["env", "cat /proc/self/environ", *dumps])) == dumps


def test_names_beyond_ascii_stay_whole(root):
    assert f"{root}/repo/é😀 is outside" in judge.command(rules(root), 'touch "../repo/é"😀', f"{root}/wt")


def test_file_tools(root):
    policy = rules(root)
    cwd = f"{root}/wt"
    paths = [".env", "link", "~/.netrc", "/proc/self/environ", ".env.example", "py/.env", "certs/ca.pem", "a\0"]
    assert [path for path in paths if judge.read(policy, path, cwd)] == paths[:4]
    assert judge.write(policy, "src/new/b.py", cwd) is None
    assert f'`rig guard ask {root}/repo/docs --reason "WHY"`' in judge.write(policy, "out/docs/a.md", cwd)
    searches = [(".env", None), (".", ".env*"), ("conf", None), ("../vault", None), (".", None), (".", "*.{py,md}")]
    assert [each for each in searches if judge.search(policy, *each, cwd)] == searches[:4]
    update = "*** Begin Patch\r\n*** Update File: src/a.py\r\n{}\r\n*** End Patch"
    assert judge.patch(policy, update.format(" *** Add File: ../context"), cwd) is None
    assert "outside" in judge.patch(policy, update.format("*** Move to: ../a.py"), cwd)
    assert "outside" in judge.patch(policy, update.format("*** Delete File: ../repo/a.py"), cwd)


@pytest.mark.parametrize(
    "text",
    [
        "$(" * 100 + "a" + ")" * 100,
        "a|" * 50_000,
        ")" * 100_000,
        "#" * (MAX_TEXT + 1),
        "f() { f; f; }; f",
        "x=ab;" + "x=$x$x;" * 40 + ":",
    ],
    ids=["deep", "pipes", "broken", "long", "endless", "swelling"],
)
def test_past_a_limit_only_the_names_count(root, text, monkeypatch):
    monkeypatch.setattr("supervisor.guard.shell_state.MAX_SECONDS", 0.1)
    assert judge.command(rules(root), text + "\nls a", f"{root}/wt") is None
    assert "intricate" in judge.command(rules(root), text + "\nls .env", f"{root}/wt")


PIECES = sorted({word for text in table(PRINTS + OUTSIDE + TRUNK + ALLOWED) for word in text.split(" ")})
SCRIPTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map(" ".join)


@given(text=SCRIPTS)
@example(text="echo {\U0010fffd {1..\U000e0100")
def test_nothing_crashes_the_guard(root, text):
    policy = rules(root)
    cwd = f"{root}/wt"
    with contextlib.suppress(RefusedError, UnreadableError):
        Shell(policy, cwd).script(text)  # Beneath the net that `command` spreads, so that a slip shows.
    verdicts = [verdict(policy, text, cwd) for verdict in (judge.read, judge.write, judge.patch, judge.command)]
    assert all(VALUE not in (reason or "") for reason in [*verdicts, judge.search(policy, ".", text, cwd)])


@given(before=SCRIPTS, after=SCRIPTS, name=st.sampled_from([".env", "~/.ssh/id_rsa", "conf/a.secret", "link"]))
def test_unparsable_text_that_names_a_protected_file_is_refused(root, before, after, name):
    assert "intricate" in judge.command(rules(root), f") {before} {name} {after}", f"{root}/wt")


def test_judging_imports_nothing_heavy():
    code = (
        f"import sys; sys.path += {[os.getcwd(), *sys.path]!r}\n"
        "from supervisor.guard import policy, verdicts\n"
        "assert verdicts.command(policy.Policy('/a'), 'cat .env', '/a'); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-ISc", code], env={}, capture_output=True, text=True, check=True).stdout
    assert not {"pathspec", "dataclasses", "subprocess", "supervisor.model"} & set(modules.split())


def test_a_builder_may_restore_its_whole_worktree_but_not_change_what_all_worktrees_share(root):
    policy = rules(root, fenced=[f"{root}/wt/.git", f"{root}/repo"])
    for command in ("git checkout main -- .", "git restore --source=main .", "git rm -r --cached ."):
        assert judge.command(policy, command, policy.worktree) is None
    for command, reason in {
        "git config a.b c": "git -c",
        "gh pr merge 3": "rig done",
        "rm -rf .": "ties your",
        'rm -rf "$X"/*': "is empty",
    }.items():
        assert reason in judge.command(policy, command, policy.worktree)


def test_an_agent_does_not_speak_for_the_user_on_the_pull_requests_that_rig_lands(root):
    def refusals(policy, *commands):
        return [bool(judge.command(policy, command, policy.worktree)) for command in commands]

    speaking = ["gh pr comment 3 -b LGTM", "gh -R a/b pr review 3 -a", "gh pr edit 3 --remove-label hold", "tea c 3 ok"]
    assert refusals(rules(root, on_forge=True), *speaking, "gh pr view 3", "tea pr") == [True] * 4 + [False] * 2
    assert refusals(rules(root), *speaking, "tea pulls merge 3", "fj pr merge 3") == [False] * 4 + [True] * 2
