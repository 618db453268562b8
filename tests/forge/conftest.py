import pytest

from tests.support.github import GitHub


@pytest.fixture(autouse=True)
def _no_look_is_due_by_itself(mocker):
    mocker.patch.multiple("supervisor.rules.pull_requests", SOONEST=3600, LATEST=3600, CHECKS_APPEAR=3600)


@pytest.fixture
def hub(world):
    made = GitHub(world)
    made.required = ["tests"]
    yield made
    made.close()
