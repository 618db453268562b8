extends: core
check: "$PYTHON -m unittest -q"
defaults: {runtime: scripted}
pods:
  - {id: plan, members: []}
  - id: impl
    members:
      - {id: builder, role: implementer, count: 3}
