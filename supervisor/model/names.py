"""Names that rig itself gives to callers, roles and channels."""

HUMAN = "human"
SUPERVISOR = "rig"
WITNESS = "witness"  # The name of its flow, its role and its pod.
SHEPHERD = "shepherd"  # The role and the pod of a seat that looks after one pull request.
MAIN = "main"  # The channel of a room that everyone talks in.
CAUCUS = "caucus"  # The channel of a room that a caucus debates in.


def local_name(name: str) -> str:
    """Return a seat's name without its rig. Any other name stays as it is."""
    return name.partition("@")[0]
