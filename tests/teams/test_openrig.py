import re

import pytest

from tests.support.world import Seat, until

TEAM = """\
version: "0.2"
name: bakery
summary: >
  Bakes and
  tastes.
culture_file: CULTURE.md
pods:
  - id: dev
    label: Développement  # Not ASCII.
    members:
      - id: taster
        agent_ref: "local:agents/reviewer"
        profile: default
        runtime: codex
        cwd: "."
      - id: baker
        agent_ref: "local:agents/impl"
        profile: default
        runtime: claude-code
        cwd: "."
        startup:
          actions:
            - {type: slash_command, value: /rename baker, idempotent: true}
            - {type: send_text, value: Warm the oven., idempotent: true}
    edges:
      - {kind: delegates_to, from: baker, to: taster}
  - id: ops
    label: Operations
    members:
      - id: oven
        agent_ref: "builtin:terminal"
        profile: none
        runtime: terminal
        cwd: "."
        startup:
          actions:
            - {type: send_text, value: "echo at $((100 + 80)) degrees", idempotent: true}
      - {id: critic, agent_ref: "local:agents/gone", profile: default, runtime: abacus, cwd: "."}
edges:
  - {kind: spawned_by, from: dev.baker, to: ops.critic}
"""
AGENT = 'name: agent\nversion: "1"\nprofiles: {default: {}}\nstartup: {files: [{path: role.md}]}\n'
FILES = {
    "team/rig.yaml": TEAM,
    "team/CULTURE.md": "Weigh {{ everything }} twice.\n",
    "team/agents/impl/agent.yaml": AGENT,
    "team/agents/impl/role.md": "Knead gently.\n",
    "team/agents/reviewer/agent.yaml": AGENT,
    "team/agents/reviewer/role.md": "Taste the crust.\n",
}


def test_a_dry_run_lists_seats_and_warnings_with_no_cli_installed(world):
    world.commit(FILES)
    plan = world.json("up", "team/rig.yaml", "--dry-run")
    assert [(seat["name"], seat["role"]) for seat in plan["seats"]] == [
        ("dev-taster@bakery", "reviewer"),
        ("dev-baker@bakery", "implementer"),
        ("ops-oven@bakery", "terminal"),
        ("ops-critic@bakery", "member"),
    ]
    assert [seat["runtime"] for seat in plan["seats"][:3]] == ["codex", "claude", "terminal"]
    for word in (": cwd ", ": label ", "slash_command", "agents/gone", "abacus"):
        assert sum(word in warning for warning in plan["warnings"]) == 1, word
    assert world.json("ps") == []
    (advice,) = (warning for warning in plan["warnings"] if "no check" in warning)
    (world.repo / "checked.yaml").write_text("\n".join(re.findall(r"`(.*?)`", advice)))
    followed = world.json("up", "checked.yaml", "--dry-run")
    assert (followed["name"], followed["check"], followed["seats"]) == ("bakery", "COMMAND", plan["seats"])


@pytest.mark.slow
def test_a_team_starts_in_order_with_its_culture_messages_and_terminal(world):
    world.commit(FILES)
    world.rig("up", "team/rig.yaml", "--runtime", "scripted")
    baker = Seat(world, "dev-baker@bakery")
    oven = Seat(world, "ops-oven@bakery")
    launched = [event["seat"].split("@")[0] for event in world.events("seat.launched")]
    assert [name for name in launched if name != "ops-oven"] == ["ops-critic", "dev-baker", "dev-taster"]
    until(lambda: "Warm the oven." in baker.screen())
    until(lambda: "at 180 degrees" in oven.screen())
    assert "/rename" not in baker.screen()
    prompt = world.rig("prompt", baker.name).stdout
    assert "Weigh {{ everything }} twice." in prompt
    assert ("Knead gently." in prompt, "Taste the crust." in prompt) == (True, False)
    assert baker.worktree not in (oven.worktree, world.repo)
