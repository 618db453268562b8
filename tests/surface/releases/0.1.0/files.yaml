files:
  hub.yaml: |
    land:
      via: github
    name: hub
    pods:
    - id: dev
      members:
      - command: exec cat
        id: shell
        runtime: terminal
    runtimes:
      puppet:
        command:
        - @PYTHON@
        - -IS
        - @SOURCE@/tests/support/puppet.py
        - @WORLD@/puppets
        hooks: true
        quit: bye
        resume:
        - @PYTHON@
        - -IS
        - @SOURCE@/tests/support/puppet.py
        - @WORLD@/puppets
        - '{{ conversation }}'
        screen:
          lost: no such chat
          needs_input: Proceed\?
          ready: ^ask:\s*$
          working: ^thinking for
  shop/.git/worktrees/council-scripted/rig.json: '{"home": "d24be7a9b623d16113d21ad984118c659a55c806"}'
  shop/.git/worktrees/dev-builder/rig.json: '{"home": "d24be7a9b623d16113d21ad984118c659a55c806"}'
  shop/.git/worktrees/dev-reviewer/rig.json: '{"home": "d24be7a9b623d16113d21ad984118c659a55c806"}'
  shop/.git/worktrees/dev-shell/rig.json: '{"home": "d24be7a9b623d16113d21ad984118c659a55c806"}'
  shop/.git/worktrees/landing/rig.json: '{"furnished": []}'
  shop/.git/worktrees/solo-far/rig.json: '{"home": "d24be7a9b623d16113d21ad984118c659a55c806"}'
  shop/.git/worktrees/solo-helper/rig.json: '{"home": "d24be7a9b623d16113d21ad984118c659a55c806"}'
  shop/rig.yaml: |
    # The team for this repository. Start it with `rig up`, and run that again after any change here.
    name: shop

    # Reviewed work is merged into this branch.
    trunk: main

    # This must pass on the merged result before the trunk moves.
    # No test command was found. Until you give one, rows land untested.
    # check: make test

    # Each seat works in a git worktree of its own.
    worktree:
      # Ignored files to copy into it.
      copy: []
      # A command to run in it once, and again when a file in setup_on changes.
      setup: none
      setup_on: []

    # Where to tell you of asks and failures: desktop, an apprise URL, or the name of a secret that holds one.
    # notify: desktop

    land:
      # Changes to these need a blast-radius note and your approval. They are patterns as in .gitignore.
      risky: [auth/, authentication/, "auth.*", payments/, billing/, migrations/, .github/workflows/, .gitlab-ci.yml, .circleci/, .ci/, Jenkinsfile, /rig.yaml, /.rig/, /CULTURE.md]

    # ask: agents stop at dialogs. workspace: they edit, install, test and commit unattended. unrestricted: no limits.
    permissions: workspace

    # A seat is named <pod>-<member>. Add `count: 2` for two alike, and `model:` to choose the model.
    pods:
      - id: impl
        members:
          - {id: builder, role: implementer, runtime: claude}
      - id: review
        members:
          - {id: reviewer, role: reviewer, runtime: claude}
  state/machine.json: '{"tmux": "@WORLD@/bin/tmux", "socket": "@WORLD@/tmux", "env": {"PATH": "@WORLD@/bin", "HOME": "@WORLD@/home", "LANG": "C.UTF-8", "TMPDIR": "@WORLD@/tmp", "XDG_RUNTIME_DIR": "@WORLD@/tmp", "TMUX_TMPDIR": "@WORLD@/tmp", "RIG_TMUX_SOCKET": "@WORLD@/tmux", "ANTHROPIC_BASE_URL": "http://127.0.0.1:45609", "ANTHROPIC_AUTH_TOKEN": "dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}}'
  state/plans/shop-plan-1/implementation-plan.md: |
    # Rehearsal

    - [ ] 1. Make a placeholder change
  state/rigs/hub/environment.json: '{"base": {"PATH": "@WORLD@/bin", "HOME": "@WORLD@/home", "LANG": "C.UTF-8", "TMPDIR": "@WORLD@/tmp", "XDG_RUNTIME_DIR": "@WORLD@/tmp", "TMUX_TMPDIR": "@WORLD@/tmp", "RIG_TMUX_SOCKET": "@WORLD@/tmux", "ANTHROPIC_BASE_URL": "http://127.0.0.1:45609", "ANTHROPIC_AUTH_TOKEN": "dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1", "GH_HOST": "github.localhost", "GH_TOKEN": "dummy"}, "seats": {"dev-shell@hub": {}}}'
  state/rigs/shop-plan-1/environment.json: '{"base": {"PATH": "@WORLD@/bin", "HOME": "@WORLD@/home", "LANG": "C.UTF-8", "TMPDIR": "@WORLD@/tmp", "XDG_RUNTIME_DIR": "@WORLD@/tmp", "TMUX_TMPDIR": "@WORLD@/tmp", "RIG_TMUX_SOCKET": "@WORLD@/tmux", "ANTHROPIC_BASE_URL": "http://127.0.0.1:45609", "ANTHROPIC_AUTH_TOKEN": "dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1", "GH_HOST": "github.localhost", "GH_TOKEN": "dummy"}, "seats": {"council-scripted@shop-plan-1": {}}}'
  state/rigs/shop/environment.json: '{"base": {"PATH": "@WORLD@/bin", "HOME": "@WORLD@/home", "LANG": "C.UTF-8", "TMPDIR": "@WORLD@/tmp", "XDG_RUNTIME_DIR": "@WORLD@/tmp", "TMUX_TMPDIR": "@WORLD@/tmp", "RIG_TMUX_SOCKET": "@WORLD@/tmux", "ANTHROPIC_BASE_URL": "http://127.0.0.1:45609", "ANTHROPIC_AUTH_TOKEN": "dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}, "seats": {"dev-builder@shop": {"COLOUR": "blue"}, "dev-reviewer@shop": {}, "solo-far@shop": {"COLOUR": "blue"}, "solo-helper@shop": {}}}'
  state/rigs/shop/proofs/fd64a83e03b7a83f08ab/figures.txt: |
    12 ms
  state/rigs/shop/seats/dev-builder/transcript: "\e]rig;--- started 2026-12-25T19:54:20Z (asked) ---\a\e[?2004h\r\n\r\e[1A\e[0J\r\nask: \r\e[1A\e[0J\r\nask:  \"what changed, and how you verified it\" [end from rig, rig message 1]\r\e[1A\e[0Jheard 334 characters\r\n\r\nask: \r\e[1A\e[0J\r\nask: \r\e[1A\e[0J\r\nask:  \"what changed, and how you verified it\" [end from rig, rig message 3]\r\e[1A\e[0Jheard 502 characters\r\n\r\nask: \r\e[1A\e[0J\r\nask: \r\e[1A\e[0J\r\nask:  \"what changed, and how you verified it\" [end from rig, rig message 5]\r\e[1A\e[0Jheard 214 characters\r\n\r\nask: \r\e[1A\e[0J\r\nask: \r\e[1A\e[0J\r\nask: uestion. Question: Which way? Answer: up [end from rig, rig message 6]\r\e[1A\e[0Jheard 119 characters\r\n\r\nask: \r\e[1A\e[0J\r\nask: \r\e[1A\e[0J\r\nask: rig message 8 from human] Good morning [end from human, rig message 8]\r\e[1A\e[0Jheard 71 characters\r\n\r\nask: \r\e[1A\e[0J\r\nask: \r\e[1A\e[0J\r\nask: [rig message 11 from human] From afar [end from human, rig message 11]\r\e[1A\e[0Jheard 70 characters\r\n\r\nask: \r\e[1A\e[0J\r\nask: \r\e[1A\e[0J\r\nask: because: It installs there Answer: deny [end from rig, rig message 13]\r\e[1A\e[0Jheard 214 characters\r\n\r\nask: \r\e[1A\e[0J\r\nask: \r\e[1A\e[0J\r\nask: bye"
  state/rigs/shop/seats/dev-reviewer/transcript: "\e]rig;--- started 2026-12-25T19:54:20Z (asked) ---\a\e[?2004h\r\n\r\e[1A\e[0J\r\nask: \r\e[1A\e[0J\r\nask: sk, integration-breakage, defect, other) [end from rig, rig message 2]\r\e[1A\e[0Jheard 580 characters\r\n\r\nask: \r\e[1A\e[0J\r\nask: \r\e[1A\e[0J\r\nask: sk, integration-breakage, defect, other) [end from rig, rig message 4]\r\e[1A\e[0Jheard 839 characters\r\n\r\nask: \r\e[1A\e[0J\r\nask: \r\e[1A\e[0J\r\nask: message 7 from human] How is it going? [end from human, rig message 7]\r\e[1A\e[0Jheard 75 characters\r\n\r\nask: \r\e[1A\e[0J\r\nask: \r\e[1A\e[0J\r\nask: rig message 9 from human] Good morning [end from human, rig message 9]\r\e[1A\e[0Jheard 71 characters\r\n\r\nask: \r\e[1A\e[0J\r\nask: \r\e[1A\e[0J\r\nask:  @NAME only to give that seat a turn. [end from human, rig message 10]\r\e[1A\e[0Jheard 208 characters\r\n\r\nask: \r\e[1A\e[0J\r\nask: \r\e[1A\e[0J\r\nask: bye"
  state/secrets/.api-token: a-dummy-token-for-the-api
  state/secrets/.nowhere#aadeb30f: nowhere://a-dummy-token
  state/secrets/SHOP_KEY: the dummy value of SHOP_KEY
  state/skills.json: |-
    {
     "@WORLD@/shop": {
      "blast-radius": {
       "*": true
      },
      "feature-map": {
       "*": false
      }
     }
    }
  state/theme: ember
  team.yaml: |
    budget:
      per_day: $50
    check: test ! -e broken
    notify: nowhere://a-dummy-token
    pods:
    - id: dev
      members:
      - env:
          COLOUR: blue
        family: north
        id: builder
        role: implementer
        runtime: puppet
        secrets:
        - SHOP_KEY
      - family: south
        id: reviewer
        role: reviewer
        runtime: puppet
    runtimes:
      puppet:
        command:
        - @PYTHON@
        - -IS
        - @SOURCE@/tests/support/puppet.py
        - @WORLD@/puppets
        hooks: true
        quit: bye
        resume:
        - @PYTHON@
        - -IS
        - @SOURCE@/tests/support/puppet.py
        - @WORLD@/puppets
        - '{{ conversation }}'
        screen:
          lost: no such chat
          needs_input: Proceed\?
          ready: ^ask:\s*$
          working: ^thinking for
shared:
  state/host.json: '{"name": "first", "token": "b4343cb15ad5faa2", "trust": false, "clones": ["@WORLD@/shop"]}'
  state/secrets/.store: '@STORE@'
worktrees:
  state/worktrees/hub/dev-shell: rig/hub/seat/dev-shell
  state/worktrees/shop-plan-1/council-scripted: rig/shop-plan-1/seat/council-scripted
  state/worktrees/shop/dev-builder: rig/shop/seat/dev-builder
  state/worktrees/shop/dev-reviewer: rig/shop/seat/dev-reviewer
  state/worktrees/shop/landing: d24be7a9b623d16113d21ad984118c659a55c806
  state/worktrees/shop/row_4: rig/shop/row/4
  state/worktrees/shop/solo-far: rig/shop/seat/solo-far
  state/worktrees/shop/solo-helper: rig/shop/seat/solo-helper
