"""The machine: files, tmux, git, shells and processes."""
