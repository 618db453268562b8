summary: As small, with two test authors, five builders and two for QA
extends: small
pods:
  - id: test
    members:
      - {id: author, role: test-author, count: 2}
      - {id: qa, role: qa, count: 2}
  - id: impl
    members:
      - {id: builder, role: implementer, count: 5}
      - {id: integrator, role: integrator}
  - id: review
    members:
      - {id: reviewer, role: reviewer, count: 2}
