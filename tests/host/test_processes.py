import subprocess

import psutil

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
