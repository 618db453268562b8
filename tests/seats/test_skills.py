from tests.support.world import BUILDER, REVIEWER


def skill(folder, description):
    folder.mkdir(parents=True)
    (folder / "SKILL.md").write_bytes(f"\ufeff---\r\nname: x\r\ndescription: {description}\r\n---\r\nDo.\r\n".encode())


def test_skills_come_from_four_places_and_go_to_the_roles_that_are_chosen(world):
    skill(world.repo / ".rig/skills/house", "Ours: for everyone")
    skill(world.home / ".claude/skills/mine", "The user's own")
    skill(world.state / "packs/extras/skills/packed", "From a pack")
    listed = {one["name"]: (one["source"], one["roles"]) for one in world.json("skills", "list")}
    assert listed["house"] == ("repository", ["all"])
    assert (listed["mine"], listed["packed"]) == (("user", []), ("pack extras", []))
    assert "reviewer" in listed["review-lenses"][1]
    assert "Did you mean house" in world.refusal("skills", "enable", "hous", status=2)
    world.rig("skills", "enable", "extras", "--role", "reviewer")
    builder, reviewer = world.up(BUILDER | {"skills": ["mine"]}, REVIEWER)

    def given(seat):
        return (seat.worktree.parents[2] / f"rigs/shop/seats/{seat.name.split('@')[0]}/role.md").read_text()

    assert [name in given(builder) for name in ("Ours: for everyone", "mine:", "packed:")] == [True, True, False]
    assert [name in given(reviewer) for name in ("review-lenses:", "mine:", "packed:")] == [True, False, True]
    assert world.json("skills", "disable", "review-lenses")["seats"] == [reviewer.name]
    reviewer.starts(2)
    assert "review-lenses" not in given(reviewer)
    assert world.git("status", "--porcelain", "--ignored", cwd=reviewer.worktree) == ""
