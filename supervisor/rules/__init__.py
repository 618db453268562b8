"""Decisions as pure functions: records and a clock go in, a verdict and its reason come out. No I/O."""
