from contextlib import closing

import pytest
from hypothesis import settings

from supervisor.store.postgres import close_spare
from tests import turns
from tests.support.desk import Desk
from tests.support.gitea import Gitea, Project
from tests.support.model_server import Model
from tests.support.postgres import Postgres
from tests.support.world import World

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=200)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.failed and call.when == "call" and "world" in item.funcargs:
        report.sections.append(("the world", item.funcargs["world"].story()))
    return report


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="Give every test's world a store on PostgreSQL.")
    parser.addoption("--turn-of", metavar="TREE", help="Of the slow tests, run only the share of this git tree.")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    turns.choose(config, items)


def pytest_generate_tests(metafunc):
    marker = metafunc.definition.get_closest_marker("both_engines")
    if marker:
        marks = [pytest.mark.slow] if marker.kwargs.get("slow_on_postgres") else []
        metafunc.parametrize("engine", ["sqlite", pytest.param("postgres", marks=marks)])


@pytest.fixture
def engine(request):
    return "postgres" if request.config.getoption("--postgres") else "sqlite"


@pytest.fixture(scope="session")
def postgres():
    with closing(Postgres()) as server:
        yield server
        close_spare()


@pytest.fixture
def world(engine, request):
    world = World()
    if engine == "postgres":
        world.env["RIG_STORE"] = request.getfixturevalue("postgres").database()
    yield world
    log = world.log()
    world.close()
    close_spare()
    assert "Traceback" not in log, log


@pytest.fixture(scope="session")
def gitea():
    with closing(Gitea()) as server:
        yield server


@pytest.fixture
def on_gitea(gitea, world):
    """The world's repository, pushed to Gitea. Ask for it before making a Desk."""
    return Project(gitea, world)


@pytest.fixture
def model():
    model = Model()
    yield model
    model.close()


@pytest.fixture
def desk(world, request):
    """Makes the world's one Desk."""

    def make(*members, **settings):
        made = Desk(world, *members, **settings)
        request.addfinalizer(made.close)
        return made

    return make
