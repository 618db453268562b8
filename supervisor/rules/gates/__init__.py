"""The rule of each gate: evidence goes in, a verdict and its reason come out. `rules/gate.py` lists them."""
