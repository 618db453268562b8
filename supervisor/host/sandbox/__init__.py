"""Running a command with only some of the files in view."""
