"""From a team file to a rig and its seats."""
