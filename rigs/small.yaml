summary: "Tests first: a lead, an architect, a test author, three builders, QA, two reviewers and an integrator"
flow: feature
contract: full
witness: true  # A newcomer uses a mission at its end, and wherever its plan stops for you.
supervise:
  sleep_after: 10m
land:
  # These need a blast-radius note and your approval.
  risky: [auth/, authentication/, auth.*, payments/, billing/, migrations/, .github/workflows/, .gitlab-ci.yml, .circleci/,
    .gitea/workflows/, .forgejo/workflows/, .woodpecker*, .drone.yml, .ci/, Jenkinsfile, /rig.yaml, /.rig/, /CULTURE.md]
# With more than one reviewer, `auto` spreads each role over the families that are logged in.
pods:
  - id: plan
    members:
      - {id: lead, role: lead}
      - {id: architect, role: architect}
  - id: test
    members:
      - {id: author, role: test-author}
      - {id: qa, role: qa}
  - id: impl
    members:
      - {id: builder, role: implementer, count: 3}
      - {id: integrator, role: integrator}
  - id: review
    members:
      - {id: reviewer, role: reviewer, count: 2}
