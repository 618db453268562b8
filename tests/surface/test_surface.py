"""Today's public surface against the recorded one."""

import pytest

from tests.surface import listing, snapshot


def hold(recorded, now):
    text = snapshot.complaint(recorded, now)
    if text:
        pytest.fail(text, pytrace=False)


def test_commands_the_team_file_routes_and_tools_are_as_recorded(tmp_path):
    hold({fact for fact in snapshot.read() if not listing.is_observed(fact)}, listing.declared(tmp_path))


@pytest.mark.parametrize("engine", ["sqlite"])  # The tour moves its store to PostgreSQL itself.
def test_json_keys_and_exit_statuses_are_as_recorded(world, postgres):
    hold(set(filter(listing.is_observed, snapshot.read())), listing.observed(world, postgres.database()))


def test_whatever_reports_has_its_keys_recorded():
    toured = {subject for subject, kind, _ in snapshot.read() if kind.startswith("json")}
    missed = listing.reporting(snapshot.read()) - toured
    assert missed == set(listing.UNTOURED), f"Add it to tour.py, and run: {snapshot.RECORD}"


def test_a_break_is_told_from_an_addition():
    old = {("rig ps", "takes", "--limit:integer"), ("rig ps", "takes", "#1!"), ("team file", "land", "object")}
    assert snapshot.complaint(old, snapshot.parse(snapshot.render(old))) is None
    for gone, added, verdict in (
        ({("rig ps", "takes", "--limit:integer")}, {("rig ps", "takes", "--limit:text")}, "breaks users"),
        (set(), {("rig ps", "takes", "--rig!")}, "breaks users"),
        (set(), {("team file", "land.via", "!")}, "breaks users"),
        (set(), {("rig ps", "json", "colour")}, snapshot.RECORD),
        (set(), {("rig new", "takes", "#1!"), ("team file", "new.key", "!")}, snapshot.RECORD),
        ({("rig ps", "takes", "#1!")}, set(), snapshot.RECORD),
    ):
        assert verdict in snapshot.complaint(old, old - gone | added)
