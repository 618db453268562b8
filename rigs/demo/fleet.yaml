# The invented fleet of `rig console --demo`. A seat is: role, runtime, state, reason.
rigs:
  shop:
    flow: feature
    budget: 120
    mission: Refunds
    seats:
      plan-lead: [lead, claude, idle, ready]
      plan-architect: [architect, codex, asleep, a message or a row wakes it]
      test-author: [test-author, codex, working, in a turn]
      test-qa: [qa, gemini, working, in a turn]
      impl-builder-1: [implementer, claude, working, in a turn]
      impl-builder-2: [implementer, claude, stuck, has run `npm test` 6 times with the same result]
      impl-builder-3: [implementer, claude, working, "quiet, not stuck: its tests are running"]
      impl-integrator: [integrator, claude, asleep, a message or a row wakes it]
      review-codex: [reviewer, codex, working, in a turn]
      review-gemini: [reviewer, gemini, idle, ready]
    done: [Show stock on the product page, Add the refunds table, Keep the cart after a login, Record who issued a refund,
      Sort orders by date, Add the refund reasons, Fix the rounding of VAT, List refunds on an order, Paginate the order history,
      Refuse a refund over the amount paid, Cache the category tree, Add the refunds API, Retry a failed receipt,
      Return refunded items to stock]
    open:
      - summary: Allow partial refunds
        stage: land
        state: blocked
        reason: waits for your approval
        options: [approve, always, reject]
        ask: |
          May row {row} (Allow partial refunds) land? It changes payments/refunds.py, which is listed as risky.
          Blast radius: Only new refunds. A call with no amount still refunds in full.
      - {summary: Email the customer about a refund, stage: review, owner: review-codex}
      - {summary: Add the refund form, stage: qa, owner: test-qa}
      - {summary: Refund shipping costs, stage: qa, state: queued, reason: waits for a free qa seat}
      - {summary: Export refunds as CSV, stage: build, owner: impl-builder-1}
      - {summary: Fix the double charge on retry, stage: build, owner: impl-builder-2, priority: urgent, mission: null}
      - {summary: Show refunds in the monthly report, stage: build, owner: impl-builder-3}
      - {summary: Refund gift cards, stage: tests, owner: test-author}
      - {summary: Write the refund policy page, stage: tests, state: queued, reason: waits for a free test-author seat}
  search:
    flow: change
    budget: 40
    mission: Typo tolerance
    seats:
      plan-lead: [lead, claude, idle, ready]
      impl-builder-1: [implementer, codex, working, in a turn]
      impl-builder-2: [implementer, codex, idle, waits for an answer]
      review-claude: [reviewer, claude, working, in a turn]
    done: [Index titles, Fold accents, Rank by recency, Add a trigram index, Highlight matches, Suggest a spelling, Log slow queries]
    open:
      - {summary: Boost exact matches, stage: review, owner: review-claude}
      - {summary: Match swapped letters, stage: build, owner: impl-builder-1}
      - summary: Correct product codes
        stage: build
        owner: impl-builder-2
        options: ["never", "only with no match"]
        ask: Should a product code such as AB-120 ever be corrected to a near one?
  docs:
    flow: change
    mission: API guide
    seats:
      impl-writer: [implementer, gemini, limited, "at its usage limit, which resets in 40m"]
      review-claude: [reviewer, claude, idle, ready]
    done: [Fix the broken links, Describe paging, Add a quickstart]
    open:
      - {summary: Describe webhooks, stage: build, owner: impl-writer}
      - {summary: Describe rate limits, stage: build, state: queued, reason: waits for a free implementer seat}
minutes: {tests: 9, build: 21, qa: 7, review: 6, land: 3}
quota:  # Percent used, and hours until the reset.
  claude: {5h: [64, 2.2], 7d: [38, 98]}
  codex: {5h: [27, 3.6], 7d: [83, 52]}
jobs:
  impl-builder-3@shop: pytest tests/reports
  test-qa@shop: npx playwright test
  impl-builder-1@search: cargo build --release
verdicts:  # For a pass, and for a failure.
  qa: ["Tried it on a paid order, a free one and twice in a row.", The form accepts a negative amount.]
  review: [Read the change and its callers. The tests cover the new branch., A second call refunds twice.]
  check: [412 passed, 1 failed]
before:
  payments/refunds.py: |
    def refund(order):
        """Pay an order back."""
        if order.refunded:
            raise AlreadyRefunded(order.id)
        gateway.credit(order.card, order.total)
        order.refunded = order.total
after:
  payments/refunds.py: |
    def refund(order, amount=None):
        """Pay an order back, in whole or in part."""
        left = order.total - order.refunded
        amount = left if amount is None else amount
        if not 0 < amount <= left:
            raise BadAmount(f"{amount} is not between 0 and {left}")
        gateway.credit(order.card, amount)
        order.refunded += amount
  tests/test_refunds.py: |
    def test_two_parts_cannot_exceed_the_total(order):
        refund(order, 60)
        with pytest.raises(BadAmount):
            refund(order, 50)
        assert order.refunded == 60
screen: |
  > Build the row below, then hand it in with `rig done`.

  I will read the code that it touches, and its tests.

    $ git log --oneline -3
    8c41f0e Add the refunds API
    2be97d3 List refunds on an order
    d05a6c1 Add the refunds table

    $ pytest tests/test_refunds.py -q
    ....F
    1 failed, 4 passed in 0.61s

  The new test fails as it should. Making the change now.
