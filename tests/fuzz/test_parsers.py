"""Whatever a parser of ours is given, it reads it or says what is wrong with it."""

import json
import re
from contextlib import suppress

import pytest

from supervisor.guard.shell import Shell
from supervisor.guard.shell_state import RefusedError, UnreadableError
from supervisor.imports import reading, upload
from supervisor.model.errors import BadInput, RigError
from supervisor.ops import imports, up
from supervisor.spec import shipped, team
from tests.fuzz.mutations import mutants, showing
from tests.guard import test_verdicts as guard
from tests.guard.test_verdicts import root  # noqa: F401
from tests.support import plans
from tests.support.world import ROOT

ROWS = [
    {
        "id": 1,
        "summary": "Till",
        "body": "## Success\nIt adds",
        "priority": "urgent",
        "scope": ["src/"],
        "budget": "$5",
    },
    {"id": 2, "summary": "Bell", "after": [1], "mission": "shop", "verify": ["true"], "state": "done", "key": "k"},
]
BEADS = [
    {"id": "b-1", "title": "Till", "issue_type": "epic", "status": "open", "priority": 1, "labels": ["shop"]},
    {
        "id": "b-2",
        "title": "Bell",
        "status": "closed",
        "closed_at": "2026-01-02T03:04:05Z",
        "defer_until": "2026-01-02T03:04:05Z",
        "comments": [{"author": "a", "text": "Loud", "created_at": "2026-01-02T03:04:05Z"}],
        "dependencies": [{"issue_id": "b-2", "depends_on_id": "b-1", "type": "parent-child"}],
    },
]
PLANS = {
    "tasks.md": plans.SPEC_KIT,
    "kiro.md": "# Plan\n\n- [ ] 1. Till\n  - [x] 1.1 Drawer\n"
    "    - _Requirements: 1.2_\n  - [ ]* 1.2 Bell\n- [-] 2. Door\n",
    "plan.md": "---\ntitle: Till\n---\n# Till\n\n## 1. Oak\n\n- [ ] 1. Drawer\n"
    "  Scope: src/\n  Budget: $5\n  Verify: true\n"
    "- [ ] 2. Bell (after 1)\n  Priority: urgent\n\n### Task 3: Door\n\n```sh\n- [ ] no\n```\n\n| a | b |\n|---|---|\n",
    "tasks.json": plans.as_json(plans.TASK_MASTER),
    "prd.json": plans.as_json(plans.RALPH),
    "task-1.md": plans.backlog_task(1, "Till", more="dependencies: [task-2]\npriority: high\nparent_task_id: task-3\n"),
    "rows.jsonl": "\n".join(map(json.dumps, ROWS)),
    "issues.jsonl": "\n".join(map(json.dumps, BEADS)),
    "jira.csv": "Summary,Issue key,Issue id,Issue Type,Status,Priority,Parent,Description,Resolved,"
    "Outward issue link (Blocks)\n"
    'Till,K-1,1,Epic,To Do,High,,"Of oak,\nwaxed",,\nBell,K-2,2,Task,Done,Low,1,h1. Loud,02/Jan/26 3:04 PM,K-1\n',
    "linear.csv": "ID,Team,Title,Description,Status,Priority,Project,Completed,Parent issue,Blocked by\n"
    "S-1,Shop,Till,Of oak,Todo,Urgent,Till,,,\nS-2,Shop,Bell,,Done,Low,Till,2026-01-02T03:04:05Z,S-1,S-1\n",
}
OPENRIG = """\
version: "0.2"
name: shop
pods:
  - id: dev
    label: Dev
    members:
      - {id: impl, agent_ref: "builtin:terminal", profile: none, runtime: terminal, cwd: .}
      - {id: qa, agent_ref: "builtin:terminal", profile: none, runtime: terminal, cwd: .}
    edges:
      - {kind: delegates_to, from: impl, to: qa}
edges: []
"""


def team_files():
    """The shipped teams, and the manual's examples."""
    found = {name: path.read_text() for name, path in shipped.teams().items()} | {"openrig": OPENRIG}
    for page in sorted((ROOT / "docs").rglob("*.md")):
        for number, text in enumerate(re.findall(r"(?ms)^```yaml\n(.*?)^```", page.read_text())):
            is_whole = re.search("(?m)^(pods|extends):", text)
            found[f"{page.stem}-{number}"] = text if is_whole else f"extends: pair\n{text}"
    return found


@pytest.mark.parametrize("name", PLANS)
def test_a_damaged_plan_is_imported_or_refused_and_then_nothing_is_stored(desk, name):
    team = desk()
    imports.load_files(team.human, [upload.of_text(PLANS[name], name)], None)
    assert team.row(1)
    for number, text in enumerate(mutants(name, [PLANS[name]], list(PLANS.values()))):
        before = team.store.events.newest_id()
        with showing(text):
            try:
                reading.read(upload.of_text(text, name))
                if number < 25 or number % 10 == 0:  # Storing is slow, and slower as the rows pile up.
                    imports.load_files(team.human, [upload.of_text(text, name)], None)
            except RigError:
                assert team.store.events.newest_id() == before


@pytest.mark.parametrize("share", [0, *(pytest.param(share, marks=pytest.mark.slow) for share in range(1, 4))])
def test_a_damaged_team_file_is_read_or_refused_by_name(tmp_path, share):
    samples = team_files()
    path = tmp_path / "rig.yaml"
    outcomes = set()
    for name in list(samples)[share::4]:
        for text in mutants(name, [samples[name]], list(samples.values())):
            path.write_text(text)
            with showing(text):
                try:
                    team.load(path)
                    outcomes.add("read")
                except BadInput as error:
                    outcomes.add("refused" if str(tmp_path) in str(error) else str(error))
    assert outcomes == {"read", "refused"}


@pytest.mark.slow
@pytest.mark.parametrize("share", range(4))
def test_a_damaged_team_file_that_is_read_is_planned_or_refused(desk, share):
    """As by `rig up --dry-run`, which goes on to the seats, their prompts and the rules."""
    human = desk().human
    samples = team_files()
    path = human.folder.parent / "other.yaml"
    planned = 0
    for text in mutants(share, list(samples.values()), list(samples.values())):
        path.write_text(text)
        with showing(text), suppress(RigError):
            up.up(human, str(path), name="other", runtime="scripted", dry_run=True)
            planned += 1
    assert planned


def test_the_guard_judges_a_damaged_command_and_shows_no_secret(root):  # noqa: F811
    commands = guard.table(guard.PRINTS + guard.OUTSIDE + guard.TRUNK + guard.ALLOWED)
    policy = guard.rules(root)
    cwd = f"{root}/wt"
    outcomes = set()
    for batch in range(20):
        for text in mutants(batch, commands, commands):
            with showing(text):
                try:
                    Shell(policy, cwd).script(text)  # Beneath the net that `command` spreads, so that a slip shows.
                    outcomes.add("allowed")
                except (RefusedError, UnreadableError) as error:
                    outcomes.add(text if guard.VALUE in str(error) else "refused")
    assert outcomes == {"allowed", "refused"}
