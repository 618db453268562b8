import json
import re
from typing import ClassVar

import pytest
import yaml
from jsonschema import Draft7Validator

from supervisor.model.errors import BadInput
from supervisor.spec import json_schema, schema, shipped
from supervisor.spec.document import Document
from supervisor.spec.openrig import conversion
from tests.support.world import ROOT

SCHEMA = json.loads(json.dumps(json_schema.team_schema()))


class Editor(yaml.SafeLoader):
    """As in YAML 1.2, which editors use, `on` and `no` are text."""

    yaml_implicit_resolvers: ClassVar = {
        first: [pair for pair in pairs if not pair[0].endswith(":bool") or first in "tTfF"]
        for first, pairs in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


@pytest.fixture
def verdicts(tmp_path):
    def verdicts(text):
        """Whether the schema accepts it, and whether the loader does; None for another tool's file."""
        (tmp_path / "rig.yaml").write_text(text)
        document = Document(tmp_path / "rig.yaml")
        if conversion.recognises(document):
            return None
        valid = Draft7Validator(SCHEMA).is_valid(yaml.load(text, Editor))
        try:
            schema.validate(schema.Team, document)
        except BadInput:
            return valid, False
        return valid, True

    return verdicts


def test_it_is_a_schema_and_describes_only_keys_that_exist():
    Draft7Validator.check_schema(SCHEMA)
    for place, description in json_schema.DESCRIPTIONS.items():
        model, key = place.split(".")
        assert SCHEMA["definitions"].get(model, SCHEMA)["properties"][key]["description"] == description


def test_the_shipped_teams_and_the_examples_in_the_docs_are_valid(verdicts):
    teams = [path.read_text() for path in (*shipped.teams().values(), shipped.RIGS / "demo/project/rig.yaml")]
    pages = [path.read_text() for path in (ROOT / "README.md", *(ROOT / "docs").rglob("*.md"))]
    examples = [text for page in pages for text in re.findall(r"(?ms)^```yaml\n(.*?)^```", page)]
    examples = [text for text in examples if set(yaml.safe_load(text)) & set(SCHEMA["properties"])]
    assert len(examples) >= 7
    for text in (*teams, *examples):
        assert verdicts(text) in ((True, True), None), text


CANONICAL = """\
{name: shop, check: make test, summary: , vars: {N: 1}}
pods: [{id: a, members: [{id: b, count: 2, args: --fast, after: a-c, sandbox: true}]}]
supervise: {stuck_after: 1h30m, sleep_after: never, relay_at: 80%, max_restarts: 0}
budget: {per_row: $5, per_day: [$50, 20M tokens, "1,000,000 tokens"]}
{notify: [desktop, HOOK]}
{notify: {to: "ntfy://rig", on: [ask, quota], summary_at: 6pm}}
{witness: true, heavy: 3, guard: off}
{witness: "http://localhost:3000", decider: jev}
{contract: full, review: {notes: true}, land: {push: true, risky: auth/}}
{contract: [success, non-goals], review: {notes: [why, look_at]}}
flows: {quick: [{name: a, kind: work, outcomes: {big: flow feature}}]}
defaults: {mcp: {a: npx tool, b: [npx, tool], c: {url: "http://localhost"}}, startup: Hello}
defaults: {startup: [Hello, {send: Again, on: resume}]}
decider: {runtime: jev, bands: {merge: [0.6, 0.4]}}
"""
LENIENT = """\
{name: 7, check: true, vars: {EMPTY: }}
{Check-Timeout: 1h 30M, PERMISSIONS: Ask, pods: [{ID: a, Members: []}]}
pods: [{id: a, members: [{id: b, sandbox: yes}, {id: c, count: "2"}]}]
supervise: {relay_at: 0.8}
budget: {per_row: 5 USD}
notify: {to: desktop, on: [asks, Quota]}
{decider: false, review: {notes: [look-at]}}
guard: "*.pem"
flows: {quick: [{name: a, kind: work, outcomes: {big: {flow: feature}}}]}
"""
BAD = """\
chekc: make
name: my shop
pods: [{id: a}]
pods: [{id: a, members: [{id: b, rol: qa}]}]
pods: [{id: a, members: [{id: b, count: 0}]}]
pods: [{id: a, members: [{id: b, count: two}]}]
permissions: all
check: [make, test]
check_timeout: 15
supervise: {stuck_after: never}
supervise: {relay_at: 120%}
supervise: {relay_at: 120}
budget: {per_row: plenty}
heavy: many
roles: {my role: {}}
roles: {qa: {modle: x}}
witness: {address: here}
contract: [sucess]
vars: {A B: 1}
land: {approval: perhaps}
flows: {quick: []}
flows: {quick: [{name: a, gates: [luck]}]}
runtimes: {mine: {command: my-agent}}
defaults: {screen: {redy: x}}
defaults: {startup: [{send: Hello, on: [never]}]}
decider: {runtime: jev, bands: {merge: [2, 0.4]}}
"""


@pytest.mark.parametrize(
    ("lines", "expected"),
    [(CANONICAL, (True, True)), (LENIENT, (False, True)), (BAD, (False, False))],
    ids=["canonical", "lenient", "bad"],
)
def test_the_schema_takes_the_canonical_spelling_and_the_loader_takes_more(verdicts, lines, expected):
    assert [line for line in lines.splitlines() if verdicts(line) != expected] == []
