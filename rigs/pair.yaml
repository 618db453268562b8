summary: A builder and a reviewer
witness: true  # A newcomer uses a mission at its end, and wherever its plan stops for you.
land:
  # These need a blast-radius note and your approval.
  risky: [auth/, authentication/, auth.*, payments/, billing/, migrations/, .github/workflows/, .gitlab-ci.yml, .circleci/,
    .gitea/workflows/, .forgejo/workflows/, .woodpecker*, .drone.yml, .ci/, Jenkinsfile, /rig.yaml, /.rig/, /CULTURE.md]
pods:
  - id: impl
    members:
      - {id: builder, role: implementer}
  - id: review
    members:
      - {id: reviewer, role: reviewer}
