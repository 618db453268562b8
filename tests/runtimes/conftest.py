"""These run the real agent CLIs, against the scripted model."""

import pytest

from tests.support.world import Seat

APIS = {"claude": "anthropic", "codex": "responses"}


@pytest.fixture(params=list(APIS))
def runtime(request):
    return request.param


@pytest.fixture
def start(world, model, runtime):
    """Starts one builder on the runtime under test."""
    world.use_agents(model, runtime)

    def start(member=None, **settings):
        world.rig("up", world.team_file({"id": "builder", "runtime": runtime, **(member or {})}, **settings))
        return Seat(world, "dev-builder@shop")

    return start
