from tests import turns


def test_each_slow_test_has_exactly_one_turn_and_the_turns_are_even():
    names = [f"test_{number}" for number in range(3 * turns.TURNS + 7)]
    trees = [f"{number:040x}" for number in range(1000, 1000 + turns.TURNS)]
    shares = [turns.share(names, turns.turn_of(tree)) for tree in trees]
    assert sorted(name for share in shares for name in share) == sorted(names)
    assert {len(share) for share in shares} == {3, 4}
