"""Limits whose figure is no single constant, or that no other test goes past."""

import base64

from supervisor.host import remote, spool
from supervisor.imports import gathering
from supervisor.mcp.tool import Waiting
from supervisor.rules import actions, hosts
from tests.support import plans


def test_a_machine_has_ports_for_about_1270_seats():
    assert 1270 <= len(hosts.PORTS) < 1280


def test_attachments_fit_a_request_and_a_sandboxs_spool_up_to_the_stated_sizes():
    for mebibytes, room in ((5, remote.MAX_BODY), (11, spool.MAX_ITEM)):
        fits, too_large = (len(base64.b64encode(bytes(size << 20))) for size in (mebibytes, mebibytes + 1))
        assert fits < room <= too_large


def test_only_so_many_documents_beside_a_plan_are_read(tmp_path):
    plans.write(tmp_path, {"tasks.md": "- [ ] Do it", "spec.md": "A"} | {f"{n}.md": "B" for n in range(500)})
    (upload,) = gathering.gather(str(tmp_path))
    assert (len(upload["beside"]), upload["beside"][0]["name"]) == (40, "spec.md")


def test_a_recorded_text_keeps_its_start_and_its_end():
    text = "a" * 10**6 + "z" * 10**6
    assert actions.shortened(text, actions.MAX_TEXT).split("\n")[::2] == ["a" * 500, "z" * 1500]
    assert len("".join(actions.shortened(text, actions.MAX_SCREEN).split("\n")[::2])) == 8000


def test_a_tool_waits_50_seconds_unless_told():
    assert Waiting().wait_seconds() == 50
