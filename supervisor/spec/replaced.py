"""The repository's templates that have failed in this process, until the user has been told."""

errors: dict[tuple[str, str], str] = {}  # By rig and template.
