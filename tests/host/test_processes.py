import subprocess
import time

import psutil
import pytest

from supervisor.host import processes
from tests.support.world import until


def test_a_shell_that_is_ended_never_goes_on_to_its_next_command(tmp_path):
    script = "sleep 60; echo >went-on"
    shells = [
        subprocess.Popen(["/bin/sh", "-c", script], cwd=tmp_path, env={"PATH": "/usr/bin:/bin"}) for _ in range(8)
    ]
    parents = [psutil.Process(shell.pid) for shell in shells]
    children = [until(parent.children)[0] for parent in parents]
    processes.end([*children, *parents])
    assert [shell.wait() for shell in shells] == [-15] * 8
    assert not (tmp_path / "went-on").exists()


def test_what_a_process_detaches_as_it_is_ended_is_ended_too(tmp_path):
    script = "trap 'setsid sleep 60 & echo $! >late; exit' TERM; touch ready; sleep 60 & wait"
    env = {"PATH": "/usr/bin:/bin", "TEST_TAG": str(tmp_path)}
    with subprocess.Popen(["/bin/sh", "-c", script], cwd=tmp_path, env=env):
        until((tmp_path / "ready").exists)
        processes.end_family("TEST_TAG", str(tmp_path))
    assert not processes.exists(int((tmp_path / "late").read_text()))


@pytest.mark.skipif(psutil.MACOS, reason="macOS hides the environment of /bin/sh")
@pytest.mark.parametrize("other_variables", [0, 200])
def test_a_process_keeps_its_tag_while_it_changes_programs(tmp_path, other_variables):
    (tmp_path / "again").write_text(": >ready; exec /bin/sh again")
    env = {f"OTHER_{number}": "x" * 200 for number in range(other_variables)} | {"TEST_TAG": "ours"}
    with subprocess.Popen(["/bin/sh", "again"], cwd=tmp_path, env=env) as shell:
        try:
            until((tmp_path / "ready").exists)
            seen = [processes.environment(shell.pid) or {} for _ in range(2000)]
        finally:
            shell.kill()
    assert sum(not env.items() <= one.items() for one in seen) == 0


@pytest.mark.skipif(psutil.MACOS, reason="macOS hides the environment of /bin/cat")
def test_a_process_with_no_environment_or_one_that_has_ended_is_not_waited_for(mocker):
    with subprocess.Popen(["/bin/cat"], env={}, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as cat:
        cat.stdin.write(b"x")
        assert cat.stdout.read(1) == b"x"
        waits = mocker.patch("supervisor.host.linux.time", wraps=time).sleep
        assert processes.environment(cat.pid) == {}
        cat.kill()
        until(lambda: not processes.exists(cat.pid))
        assert processes.environment(cat.pid) is None
    assert not waits.called
