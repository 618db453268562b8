"""The real CLIs as clients of `rig mcp`."""

import pytest

from tests.runtimes.test_conformance import returned, turn
from tests.support.world import command_line, until

pytestmark = pytest.mark.slow


def finishes_a_row(world, model, seat):
    if seat.status()["runtime"] == "claude":  # It does not wait for its servers. Codex does, but lists tools on demand.
        until(lambda: "mcp__rig__queue_create" in turn(model, seat).text)
    assert seat.name in returned(model, seat, tool=("mcp__rig__next", {}))
    assert "There is no row 9" in returned(model, seat, tool=("mcp__rig__queue_show", {"row": 9}))
    model.on("Count the files", tool=("mcp__rig__done", {"summary": "There are two"}), times=1)
    row = world.row_becomes(world.create("Count the files", "--flow", "task"), state="done")
    assert [(past["seat"], past["summary"]) for past in row["history"]] == [(seat.name, "There are two")]


@pytest.mark.parametrize("sandbox", [False, True])
def test_a_seat_given_the_server_finishes_a_row(world, model, start, sandbox):
    finishes_a_row(world, model, start({"mcp": {"rig": {"command": ["rig", "mcp"]}}, "sandbox": sandbox}))


@pytest.mark.parametrize("runtime", ["codex"])
def test_the_users_own_server_is_the_seat_though_codex_strips_its_environment(world, model, start):
    world.run("codex", "mcp", "add", "rig", "--", "rig", "mcp")
    with (world.home / ".codex/config.toml").open("a") as config:
        config.write('required = true\ndefault_tools_approval_mode = "approve"\n')
    finishes_a_row(world, model, start())
    servers = [one for one in world.processes() if command_line(one.pid).endswith(" mcp")]
    assert [{"RIG_HOME", "RIG_LAUNCH_ID"} & one.environ().keys() for one in servers] == [set()]
