extends: pair
check: "$PYTHON -m unittest -q"
witness: false
budget:
  per_row: [$1.50, 250k tokens]
  per_day: [$4, 600k tokens]
