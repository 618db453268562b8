import pytest

from supervisor.model.errors import BadInput
from supervisor.rules import flows, gate
from supervisor.rules.gates.evidence import Evidence
from supervisor.spec import shipped, team
from tests.support.records import RULES, row

CLEAN = """\
name: shop
permissions: workspace
supervise:
  stuck_after: 15m
pods:
  - id: impl
    members:
      - id: builder
        role: implementer
        runtime: claude
"""


@pytest.fixture
def load(tmp_path):
    def load(content, name="rig.yaml"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return team.load(tmp_path / name)

    return load


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "  \n").rstrip(),
        f"```yaml\n{CLEAN}```\n",
        CLEAN.replace(" ", "\xa0"),
        f"---\n{CLEAN}---\n",
        CLEAN.replace("claude", "Claude").replace("workspace", "WORKSPACE").replace("15m", "15 M"),
        CLEAN.replace("stuck_after", "Stuck-After").replace("pods", "Pods"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(load, saved):
    assert load(saved).model_dump() == load(CLEAN).model_dump()


def test_a_file_in_another_encoding_is_refused_by_name(load):
    with pytest.raises(BadInput, match=r"\.yaml:1: this is not UTF-8 text\. Save it as UTF-8"):
        load(CLEAN.encode("utf-16"))


def test_words_that_yaml_would_turn_into_other_types_stay_words(load):
    loaded = load("name: 007\ncheck: true\npods: [{id: no, members: [{id: 1, env: {A: 1.10, B: on}}]}]")
    assert (loaded.name, loaded.check, loaded.pods[0].id) == ("007", "true", "no")
    assert loaded.pods[0].members[0].env == {"A": "1.10", "B": "on"}


BOMB = "vars:\n  a0: &a0 [x, x]\n" + "".join(f"  a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("content", "error"),
    [
        (CLEAN.replace("runtime", "runtme"), r"rig.yaml:10: .*unknown key runtme. Did you mean runtime\?"),
        (CLEAN.replace("15m", "soon"), "rig.yaml:4: .*not a duration"),
        (CLEAN.replace("id: builder", "id: a.b"), "rig.yaml:8: .*not a name"),
        (CLEAN.replace("  stuck", "\tstuck"), "rig.yaml:4: .*spaces, not tabs"),
        (CLEAN + "name: other\n", "rig.yaml:11: name is given twice"),
        (CLEAN + "---\nname: other\n", "second document"),
        (CLEAN + "worktree: {copy: [../x]}\n", "inside the repository"),
        (CLEAN + "budget: {per_day: lots}\n", "rig.yaml:11: .*not a budget"),
        (CLEAN + "budget: {per_day: 999}\n", r"rig.yaml:11: budget.per_day: .*no unit. Write '\$999' or '999 tokens'"),
        (CLEAN + "budget: {per_row: [$5, 2M]}\n", "2M has no unit"),
        (CLEAN + "notify: ntfy://my-topic\n", "anyone can read"),
        (CLEAN + "runtimes: {mine: {command: [x], screen: {ready: '('}}}\n", "not a regular expression"),
        (CLEAN + "extends: rig.yaml\n", "circle"),
        (CLEAN + "extends: cor\n", r"Did you mean core\?"),
        (CLEAN + "        count: 1001\n", "1,001 seats"),
        (CLEAN + "#" * 2**20, "1 MiB"),
        ("check: !!python/object/apply:os.system [id]", "tags"),
        ("- a\n- b\n", "keys and values"),
        ("vars: " + "[" * 40 + "]" * 40, "nested"),
        (BOMB, "aliases"),
        (b"name: caf\xe9", "not UTF-8"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(load, content, error):
    with pytest.raises(BadInput, match=error):
        load(content)


def test_extends_overlays_settings_and_replaces_or_drops_pods_by_name(load):
    load("extends: core\nsupervise: {stuck_after: 1h, max_restarts: 9}\n", "base.yaml")
    loaded = load("extends: base.yaml\nsupervise: {max_restarts: 1}\npods: [{id: plan, members: []}]\n")
    assert (loaded.supervise.stuck_after, loaded.supervise.max_restarts) == (3600, 1)
    assert [name for _, name, _ in team.members(loaded)] == ["builder-1", "builder-2", "reviewer"]


def test_a_member_wins_over_the_defaults_and_their_variables_are_joined(load):
    loaded = load(
        "defaults: {model: a, effort: low, env: {A: 1}}\npods: [{id: p, members: [{id: m, model: b, env: {B: 2}}]}]"
    )
    ((_, _, member),) = team.members(loaded)
    assert (member.model, member.effort, member.env) == ("b", "low", {"A": "1", "B": "2"})


def test_two_seats_may_not_differ_only_in_case(load):
    with pytest.raises(BadInput, match="two seats named"):
        list(team.members(load("pods: [{id: p, members: [{id: m}, {id: M}]}]")))


@pytest.mark.parametrize("name", sorted(set(shipped.teams()) - {"operator"}))
def test_a_shipped_team_has_a_builder_and_a_reviewer(name):
    assert {"implementer", "reviewer"} <= {
        member.role for _, _, member in team.members(team.load(shipped.teams()[name]))
    }


BUILD = "{name: build, role: implementer}"
REVIEW = "{name: review, role: reviewer}"
LAND = "{name: land}"


@pytest.mark.parametrize(
    ("stages", "error"),
    [
        ([BUILD, LAND], ":4: flow mine: .*built and then reviewed"),
        ([BUILD, REVIEW, "{name: polish, role: implementer}", LAND], ":6: .*built and then reviewed"),
        ([BUILD, REVIEW, LAND, "{name: more, role: lead}"], ":5: .*last stage"),
        ([REVIEW], "nothing to review"),
        ([BUILD, BUILD], "already in use"),
        (["{name: build}"], "no role"),
        ([BUILD, REVIEW[:-1] + ", on_reject: biuld}", LAND], r"Did you mean build\?"),
        ([BUILD[:-1] + ", outcomes: {trivial: land}}", REVIEW, LAND], "would skip review"),
        ([BUILD[:-1] + ", outcomes: {x: done}}", REVIEW, LAND], "would skip review, land"),
        ([BUILD, REVIEW[:-1] + ", outcomes: {defect: land}}", LAND], "must lead back"),
        ([BUILD[:-1] + ", outcomes: {x: flow bgu}}"], "no flow bgu"),
    ],
)
def test_a_flow_that_could_strand_a_row_or_skip_its_review_is_refused(load, stages, error):
    with pytest.raises(BadInput, match=error):
        load("flows:\n  mine:\n" + "".join(f"    - {stage}\n" for stage in stages))


def test_the_shipped_flows_are_valid_and_no_flow_can_drop_a_gate(load):
    known = team.all_flows(load(f"flows: {{mine: [{BUILD}, {REVIEW}, {{name: land, gates: [scope]}}]}}"))
    assert [flows.fault(stages, known) for stages in known.values()] == [None] * 7
    evidence = Evidence(row(stages=known["mine"]), RULES, [], [], [])
    assert {one.name for one in gate.evaluate(evidence)} == set(gate.GATES)


@pytest.mark.parametrize(
    ("written", "read"),
    [("20%", {"*": 20}), ("0.2", {"*": 20}), ("0%", {"*": 0}), ("{300m: 10, 7D: 30 %}", {"5h": 10, "7d": 30})],
)
def test_a_reserve_is_one_share_or_one_for_each_window(load, written, read):
    assert load(f"{CLEAN}budget:\n  reserve: {written}\n").budget.reserve == read


@pytest.mark.parametrize(
    ("written", "error"),
    [
        ("100%", "leaves the team nothing"),
        ("$5", "not a percentage"),
        ("{weekly: 20%}", "such as 5h or 7d"),
        ("{5h: 10%, 300m: 20%}", "given twice"),
    ],
)
def test_a_reserve_that_cannot_be_meant_is_refused(load, written, error):
    with pytest.raises(BadInput, match=error):
        load(f"{CLEAN}budget:\n  reserve: {written}\n")


def test_a_mapping_can_be_set_where_the_extended_team_has_none(load):
    assert load("extends: pair\nbudget: {reserve: 20%}").budget.reserve


def test_a_file_to_extend_whose_name_is_too_long_or_a_loop_is_refused_by_line(load, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    for name in ("x" * 300, "loop"):
        with pytest.raises(BadInput, match=r"rig\.yaml:1: .* is neither a template nor a file"):
            load(f"extends: {name}")
