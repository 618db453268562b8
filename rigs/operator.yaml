summary: One seat above all rigs, to which you talk. It needs no repository
name: operator
check: none
pods:
  - id: desk
    members:
      - {id: operator, role: operator}
