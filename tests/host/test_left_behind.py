"""Telling what an agent's commands left running from the servers that its CLI started late."""

import subprocess
import sys
import time

import psutil
import pytest

from supervisor.host import processes

CLI = """
import subprocess, sys
server = subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True)
command = subprocess.Popen(["sleep", "600"], stdin=subprocess.DEVNULL, start_new_session=True)
print(server.pid, command.pid, flush=True)
sys.stdin.read()
server.kill()
command.kill()
"""


@pytest.mark.parametrize("detaches_servers", [True, False])
def test_a_server_in_a_session_of_its_own_is_spared_only_if_the_cli_starts_them_so(tmp_path, detaches_servers):
    env = {"PATH": "/usr/bin:/bin", "LAUNCH": str(tmp_path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", CLI], env=env, start_new_session=True, **pipes) as cli:
        server, command = (psutil.Process(int(pid)) for pid in cli.stdout.readline().split())
        later = time.time() + 60
        found = processes.left_behind("LAUNCH", str(tmp_path), cli.pid, 0, later, detaches_servers=detaches_servers)
    assert found == ({command} if detaches_servers else {command, server})
