from collections import Counter

from supervisor.model.hosts import Host
from supervisor.model.rigs import Rig, RigState, Source
from supervisor.model.seats import Seat
from supervisor.model.settings import SeatSpec
from supervisor.rules.hosts import LEASE, Cluster, as_seen_from
from tests.support.records import RULES

NOW = 10_000
RIG = Rig("shop", "/a", RigState.UP, RULES, Source("/a/rig.yaml"), 0, 0, origin="a", leader="a")._replace(
    clones={"a": "/a", "b": "/b"}
)


def cluster(me="b", **hosts):
    known = {name: Host(name, "", "", "", 2, seen_at=NOW)._replace(**hosts.get(name, {})) for name in "abc"}
    return Cluster(known, me, NOW)


def placed(hosts, pin=None, **load):
    found = hosts.choose(RIG, Seat("s", "shop", "", "", "", "", "", SeatSpec(host=pin)), Counter(load))
    return found and found.name


def test_a_seat_goes_where_there_is_most_room_unless_it_is_pinned():
    assert placed(cluster(), a=1, b=1) == "c"
    assert placed(cluster(c={"draining": True}, a={"seen_at": NOW - LEASE}), b=2) is None
    assert placed(cluster(a={"labels": ("gpu",)}), "gpu", a=1) == "a"
    assert (placed(cluster(a={"labels": ("gpu",)}), "gpu", a=2), placed(cluster(), "a", a=2)) == (None, "a")


def test_the_lead_passes_only_from_a_silent_or_draining_host_and_only_to_one_that_could_land():
    silent = {"seen_at": NOW - LEASE}
    draining = {"draining": True}
    assert [cluster(a=one).takes_over(RIG) for one in ({}, silent, draining)] == [False, True, True]
    assert not cluster(a=draining, b=draining).takes_over(RIG)
    assert not cluster("c", a=silent).takes_over(RIG)
    assert not cluster(a=silent, b={"capacity": 0}).takes_over(RIG)


def test_silence_counts_only_while_we_were_listening():
    silent = {"seen_at": NOW - 900}
    assert [cluster(a=silent, b={"up_since": NOW - up}).lost("a", 300) for up in (299, 301)] == [False, True]
    assert cluster().lost("removed", 300)


def test_each_host_sees_its_own_paths():
    assert [(rig.repo, rig.source.word) for rig in (as_seen_from(RIG, "b"), as_seen_from(RIG, "c"))] == [
        ("/b", "/b/rig.yaml"),
        ("a:/a", "/a/rig.yaml"),
    ]
