"""Asking a CLI whether it can work, with a script that fails as the real one has been seen to."""

import pytest

from supervisor import runtimes
from supervisor.model.errors import RigError
from supervisor.model.settings import SeatSpec
from tests.support.records import seat

OPENCODE = """#!/bin/sh
[ "$1" = --version ] && echo 2.2.5 && exit
echo >>"$HOME/tries"
[ "$(wc -l <"$HOME/tries")" -gt {failures} ] && echo anthropic/model && exit
echo 'ServiceUnavailableError: Location plugins did not finish activating' >&2
exit 1
"""


def health_of_opencode(home, failures):
    (home / "opencode").write_text(OPENCODE.format(failures=failures))
    (home / "opencode").chmod(0o755)
    builder = seat("builder")._replace(runtime="opencode", spec=SeatSpec(model="anthropic/model"))
    return runtimes.of(builder).check_health({"HOME": str(home), "PATH": f"{home}:/usr/bin:/bin"}, None)


def test_an_opencode_that_is_slow_to_start_its_plugins_is_asked_again(tmp_path):
    assert list(health_of_opencode(tmp_path, failures=2).problems) == []


def test_one_that_never_starts_them_is_given_up_on(tmp_path):
    with pytest.raises(RigError, match="did not finish activating"):
        health_of_opencode(tmp_path, failures=9)
    assert (tmp_path / "tries").read_text() == "\n" * 3
