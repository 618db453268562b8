"""Judging every commit that a head would make reachable from the trunk. It needs a repository, and no store."""
