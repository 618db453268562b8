"""The slow tests take turns. Each run has one share of them, and the commit decides which.

It goes by the id of the commit's tree, so the same code gets the same tests after a rebase or a merge.
"""

import pytest

TURNS = 40


def turn_of(tree):
    return int(tree, 16) % TURNS


def share(names, turn):
    """Deal the names out like cards, so that the cases of one long test fall to different turns."""
    return set(sorted(names)[turn::TURNS])


def choose(config, items):
    """Leave out the slow tests whose turn it is not."""
    slow = [item for item in items if item.get_closest_marker("slow")]
    demoted = [item.nodeid for item in slow if item.get_closest_marker("essential")]
    if demoted:
        raise pytest.UsageError(f"{demoted[0]} is essential, so it cannot be slow. Find the time elsewhere.")
    tree = config.getoption("--turn-of")
    if not tree:
        return
    chosen = share([item.nodeid for item in slow], turn_of(tree))
    config.hook.pytest_deselected(items=[item for item in slow if item.nodeid not in chosen])
    # The chosen ones go first, so that no long test is left to run alone at the end.
    always = [item for item in items if not item.get_closest_marker("slow")]
    items[:] = [item for item in slow if item.nodeid in chosen] + always
