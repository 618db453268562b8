summary: One seat does it, and nothing lands
stages:
  - {name: work, kind: work, role: implementer}
