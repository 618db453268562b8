import copy
import json
import os
import subprocess
from contextlib import suppress

import pytest
import yaml

from supervisor.model.errors import BadInput
from supervisor.spec import shipped
from supervisor.spec.document import Document
from supervisor.spec.openrig import conversion

ROLES = ("implementer", "reviewer", "qa", "lead", "test-author", "witness", "member", "designer")
BARE = {"name": "bare", "version": "1", "profiles": {"default": {}}}
TERMINAL = {"agent_ref": "builtin:terminal", "runtime": "terminal", "profile": "none"}


def member(id="a", **keys):
    return {"id": id, "agent_ref": "local:agents/bare", "profile": "default", "runtime": "codex", **keys}


def spec(*members, pod=None, **keys):
    pods = [{"id": "dev", "members": list(members or [member()]), **(pod or {})}]
    return {"version": "0.2", "name": "shop", "pods": pods, **keys}


def say(text, **keys):
    return {"type": "send_text", "value": text, "idempotent": True, **keys}


def block(name, **keys):
    return {"files": [{"path": f"{name}.md"}], "actions": [say(name, **keys)]}


def edge(kind, start, end):
    return {"kind": kind, "from": start, "to": end}


def seats(team):
    return {f"{pod.id}-{one.id}": one for pod in team.pods for one in pod.members}


def named(team, *words):
    """Each word has one warning, and there are no others."""
    texts = [warning.split(": ", 1)[1] for warning in team._warnings]
    assert {word: sum(word in text for text in texts) for word in words} == dict.fromkeys(words, 1), texts
    assert len(texts) == len(words), texts


@pytest.fixture
def load(tmp_path):
    def load(team, files=None):
        for name, content in ({"rig.yaml": team, "agents/bare/agent.yaml": BARE} | (files or {})).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
        return conversion.translate(Document(tmp_path / "rig.yaml"), ROLES)

    return load


@pytest.mark.parametrize(
    ("text", "theirs"),
    [
        (yaml.safe_dump(spec()), True),
        ("Version: 0.2\nPods: [{Members: [{Agent-Ref: x}]}]", True),
        ("pods: [{members: [{agent_ref: x}]}]", False),
        ("version: 1\npods: [7, {members: 7}, {members: [7, {id: a}]}]", False),
        (shipped.teams()["core"].read_text(), False),
        ("", False),
    ],
)
def test_it_is_recognised_by_version_and_agent_ref(tmp_path, text, theirs):
    (tmp_path / "rig.yaml").write_text(text)
    assert conversion.recognises(Document(tmp_path / "rig.yaml")) == theirs


FULL = spec(
    member(agent_ref="local:agents/impl", profile="deep", runtime=None, env={"B": "own"}, startup=block("member")),
    member("b", agent_ref="local:agents/impl", profile="plain", model="kimi-k3[1m]", restore_policy="relaunch_fresh"),
    member("shell", **TERMINAL, startup={"actions": [say("true")]}),
    pod={"startup": block("pod"), "edges": [edge("delegates_to", "a", "b")]},
    culture_file="culture.md",
    startup=block("rig"),
    env={"A": "rig", "B": "rig"},
    permission_policy="builtin:yolo",
)
FULL_FILES = {
    "agents/impl/agent.yaml": {
        "name": "impl",
        "defaults": {"runtime": "claude-code", "model": "small", "effort": "low"},
        "imports": [{"ref": "local:../common", "version": "2"}],
        "resources": {"guidance": [{"id": "role", "path": "role.md"}, {"id": "unused", "path": "unused.md"}]},
        "startup": block("agent", phase="after_ready"),
        "profiles": {
            "plain": None,
            "deep": {
                "preferences": {"model": "large"},
                "uses": {"guidance": ["role"], "skills": ["common:bisect", "near"], "runtime_resources": ["tools"]},
                "startup": block("profile"),
            },
        },
    },
    "agents/common/agent.yaml": {
        "name": "common",
        "version": "2",
        "resources": {
            "skills": [{"id": "bisect", "path": "bisect"}],
            "guidance": [{"id": "role", "path": "shadowed.md"}],
            "runtime_resources": [{"id": "tools", "path": "mcp.json", "type": "claude_mcp_fragment"}],
        },
    },
    "agents/common/mcp.json": {"mcpServers": {"Docs": {"command": "my docs", "args": ["-q"], "env": {"k": "v"}}}},
    **dict.fromkeys(("agents/impl/role.md", "agents/impl/agent.md", "agents/impl/profile.md"), "Text"),
    **dict.fromkeys(("agents/common/bisect/SKILL.md", "skills/near/SKILL.md"), "Text"),
    **dict.fromkeys(("culture.md", "rig.md", "pod.md", "member.md"), "Text"),
}


def test_layers_add_up_in_order_and_the_nearest_preference_wins(load, tmp_path):
    team = load(FULL, FULL_FILES)
    a, b, _ = seats(team).values()
    assert team._warnings == ()
    assert (team.name, team.permissions, team.culture_file) == ("shop", "unrestricted", str(tmp_path / "culture.md"))
    files = ["agents/impl/role", "agents/impl/agent", "agents/impl/profile", "rig", "pod", "member"]
    assert a.instructions == [f"{tmp_path}/{name}.md" for name in files]
    assert [message.send for message in a.startup] == ["profile", "rig", "pod", "member", "agent"]
    assert a.skills == [str(tmp_path / "agents/common/bisect"), str(tmp_path / "skills/near")]
    assert (a.mcp["Docs"].command, a.mcp["Docs"].env) == (["my docs", "-q"], {"k": "v"})
    assert (a.runtime, a.model, a.effort, a.restore) == ("claude-code", "large", "low", "resume")
    assert a.env == {"A": "rig", "B": "own"}
    assert (b.runtime, b.model, b.restore, b.skills, b.mcp) == ("codex", "kimi-k3[1m]", "fresh", None, {})
    assert a._where == f"{tmp_path}/rig.yaml:8"


def test_each_start_up_file_goes_its_own_way_and_no_slash_command_is_sent(load, tmp_path):
    files = [
        {"path": "hello.txt", "applies_on": ["fresh_start"]},
        {"path": "typed.md", "delivery_hint": "send_text"},
        {"path": "rules.txt", "delivery_hint": "guidance_merge"},
        {"path": "tidy/SKILL.md"},
        {"path": "absent.md", "required": False},
        {"kind": "context_pack", "name": "history"},
    ]
    actions = [
        say("once", idempotent=False),
        say("/srv/notes has more", applies_on=["restore"]),
        say("/clear now"),
        {"type": "slash_command", "value": "/rename x", "idempotent": True},
        {"type": "startup_proof", "value": "authenticated"},
    ]
    texts = {"hello.txt": "Hello {{ x }}\n", "typed.md": "Typed", "rules.txt": "Rules", "tidy/SKILL.md": "Tidy"}
    team = load(spec(startup={"files": files, "actions": actions}), texts)
    (seat,) = seats(team).values()
    assert [(message.send, message.on) for message in seat.startup] == [
        ("Hello {{ x }}", ["fresh"]),
        ("Typed", ["fresh", "resume"]),
        ("once", ["fresh"]),
        ("/srv/notes has more", ["resume"]),
    ]
    assert (seat.instructions, seat.skills) == ([str(tmp_path / "rules.txt")], [str(tmp_path / "tidy")])
    named(team, "absent.md", "context_pack", "/clear", "slash_command", "startup_proof")


def test_a_key_that_is_not_acted_on_has_one_warning_wherever_and_however_often_it_is(load, tmp_path):
    uses = {"subagents": [], "plugins": ["core"], "runtime_resources": ["settings"]}
    agent = {
        "description": "An agent",
        "defaults": {"lifecycle": {"compaction_strategy": "handover"}},
        "resources": {"runtime_resources": [{"id": "settings", "path": "s.json", "type": "claude_settings_fragment"}]},
        "profiles": {"default": {"uses": uses, "activity": {"silence_window_seconds": 3}}},
    }
    team = load(
        spec(
            *(member(name, cwd=".", label="É", starter_ref={"name": "x"}) for name in "abc"),
            pod={"label": "Dev", "continuity_policy": {"enabled": True}},
            edges=[edge("can_observe", "dev.a", "dev.b") | {"weight": 1}, edge("can_observe", "dev.b", "dev.a")],
            startup={"actions": [say("hi", delay=1)], "later": {}},
            managed_blocks={"claude-code": "CLAUDE.local.md"},
            non_interruptive=False,
            permission_policy="own.policy.md",
        ),
        {"agents/bare/agent.yaml": agent},
    )
    in_team = "cwd label starter_ref continuity_policy can_observe weight delay later managed_blocks non_interruptive"
    in_agent = "description compaction_strategy claude_settings_fragment plugins activity"
    named(team, "permission_policy", *in_team.split(), *in_agent.split())
    assert team.permissions == "workspace"
    assert f"{tmp_path}/agents/bare/agent.yaml:2: description is not acted on." in team._warnings


def test_what_is_missing_or_unknown_is_a_warning_when_the_seat_can_do_without(load):
    team = load(
        spec(
            *(member(name, agent_ref="local:gone/reviewer") for name in "ab"),
            member("c", runtime="abacus", model="beads", profile="nightly", restore_policy="checkpoint_only"),
            edges=[edge("delegates_to", "dev.a", "dev.nobody")],
        )
    )
    named(team, "gone/reviewer/agent.yaml", "abacus", "nightly", "checkpoint_only", "dev.nobody")
    a, _, c = seats(team).values()
    assert (a.role, c.runtime, c.model, c.restore) == ("reviewer", "auto", None, "fresh")


def test_a_member_cannot_widen_its_agents_restore_policy(load):
    agent = BARE | {"defaults": {"lifecycle": {"restore_policy": "relaunch_fresh"}}}
    team = load(spec(member(restore_policy="resume_if_possible")), {"agents/bare/agent.yaml": agent})
    assert seats(team)["dev-a"].restore == "fresh"


def test_roles_are_ours_only_where_the_meaning_is_plain(load):
    cases = [
        (member("qa", role="Coder", agent_ref="local:reviewer"), "implementer"),
        (member("lead", agent_ref="local:agents/independent-reviewer/"), "reviewer"),
        (member("a", agent_ref="path:/agents/orchestrator"), "lead"),
        (member("dev2"), "implementer"),
        (member("test_author"), "test-author"),
        (member("designer"), "designer"),
        (member("impl", role="analyst"), "member"),
        *((member(name), "member") for name in ("qa-lead", "review-tools", "witness", "7")),
    ]
    team = load(spec(*(given for given, _ in cases)))
    assert [seat.role for seat in seats(team).values()] == [role for _, role in cases]


def test_names_are_made_valid_and_edges_follow_them(load):
    pods = [
        {"id": "Équipe A", "members": [member("x"), member("X")], "edges": [edge("spawned_by", "x", "X")]},
        {"id": "开发", "members": [member("x")]},
        {"id": "评审", "members": [member("x")]},
    ]
    team = load(spec(name="my.shop", pods=pods, edges=[edge("delegates_to", "评审.X", "开发.x")]))
    assert team.name == "my-shop"
    after = {name: seat.after for name, seat in seats(team).items()}
    assert after == {"Equipe-A-x": ["Equipe-A-X-2"], "Equipe-A-X-2": [], "pod-x": ["pod-2-x"], "pod-2-x": []}
    assert load(spec(name="商店")).name is None
    named(team, "my.shop", "Équipe A", "'X'", "开发", "评审")


def test_a_terminal_runs_only_its_own_lines_and_then_a_shell(load, tmp_path):
    own = {"actions": [say('echo "it\'s $WORD"', phase="after_ready"), say("WORD=here # set")]}
    team = load(spec(member(**TERMINAL, startup=own), member("b", **TERMINAL), startup={"actions": [say("echo no")]}))
    a, b = seats(team).values()
    assert (a.runtime, a.startup, b.command, team._warnings) == ("terminal", [], None, ())
    ran = subprocess.run(
        ["/bin/sh", "-c", a.command], input="echo open", env={"PATH": os.defpath}, capture_output=True, text=True
    )
    assert ran.stdout == "it's here\nopen\n"


CIRCLE = {"edges": [edge("delegates_to", "a", "b")]}, [edge("spawned_by", "dev.a", "dev.b")]


@pytest.mark.parametrize(
    ("team", "error"),
    [
        (spec(member(), member("b"), pod=CIRCLE[0], edges=CIRCLE[1]), "cycle: dev.a before dev.b before dev.a"),
        (spec(member(), member()), "two members named dev.a"),
        (spec(pods=spec()["pods"] * 2), "two pods named dev"),
        (spec(member(None)), "id is required"),
        (spec(culture_file="gone.md"), "required file .*gone.md is missing"),
        (spec(startup={"files": [{"path": "../key"}]}), "../key is outside"),
        (spec(member(env={"A B": "1"})), "'A B' is not a variable's name"),
        (spec(startup={"actions": [say("x")] * 101}), "over the limit of 100"),
    ],
)
def test_what_cannot_start_is_refused_with_its_line(load, team, error):
    with pytest.raises(BadInput, match=rf"rig.yaml:\d+: .*{error}"):
        load(team)


def mutations(data):
    for key in data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ():
        for value in ("\0", [["x"]], *mutations(data[key])):
            (changed := copy.copy(data))[key] = value
            yield changed


def test_no_value_of_the_wrong_shape_crashes_it(load, tmp_path):
    load(FULL, FULL_FILES)
    tried = 0
    for name, data in {"rig.yaml": FULL, **FULL_FILES}.items():
        for changed in (*mutations(data), data):
            (tmp_path / name).write_text(json.dumps(changed))
            tried += 1
            with suppress(BadInput):
                conversion.translate(Document(tmp_path / "rig.yaml"), ROLES)
    assert tried > 250
