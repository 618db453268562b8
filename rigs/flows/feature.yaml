summary: Acceptance tests first, then built, tried by QA, reviewed, checked and merged
stages:
  - {name: tests, kind: tests, role: test-author}
  - name: build
    kind: build
    role: implementer
    outcomes: {wrong-tests: tests}
  - {name: qa, kind: review, role: qa}
  - {name: review, kind: review, role: reviewer}
  - {name: land, kind: land}
