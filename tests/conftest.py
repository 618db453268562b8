import pytest
from hypothesis import settings

from tests.support.desk import Desk
from tests.support.model_server import Model
from tests.support.world import World

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=200)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.failed and call.when == "call" and "world" in item.funcargs:
        report.sections.append(("the world", item.funcargs["world"].story()))
    return report


@pytest.fixture
def world():
    world = World()
    yield world
    log = world.log()
    world.close()
    assert "Traceback" not in log, log


@pytest.fixture
def model():
    model = Model()
    yield model
    model.close()


@pytest.fixture
def desk(world, request):
    """Makes the world's one Desk."""

    def make(*members, **settings):
        request.addfinalizer((made := Desk(world, *members, **settings)).close)
        return made

    return make
