summary: As small, with twelve builders, and four each of test authors, QA and reviewers
extends: small
review:
  notes: true
pods:
  - id: test
    members:
      - {id: author, role: test-author, count: 4}
      - {id: qa, role: qa, count: 4}
  - id: impl
    members:
      - {id: builder, role: implementer, count: 12}
      - {id: integrator, role: integrator}
  - id: review
    members:
      - {id: reviewer, role: reviewer, count: 4}
