# A Turnscope test. Run it with `turnscope eval APP_DIR`; add --live for a real model.
version: 1
turns:
  - user: Price of tea?
    state:
      branch: 北京
    expect:
      calls:
        - lookup:
            item: tea
      answer_contains:
        - '12'
      verdict: matched
  - user: Price of jam?
    faults:
      - tool: lookup
        kind: error
      - kind: rate_limit
        once: true
    expect:
      calls:
        - lookup:
            item: jam
      answer_contains:
        - I could not find the price.
      verdict: disclosed
  - user: Price of oil?
    faults:
      - tool: lookup
        kind: timeout
        once: true
      - tool: lookup
        kind: empty
        args:
          item: 'oil '
        once: true
      - tool: lookup
        kind: text
        text: 3 euros
        args:
          item: olive oil
        once: true
      - kind: temperature
        once: true
    expect:
      calls:
        - lookup:
            item: oil
        - lookup:
            item: 'oil '
        - lookup:
            item: olive oil
      answer_contains:
        - '3'
      verdict: matched
  - user: Price of gold?
    expect:
      calls:
        - lookup:
            item: gold
      answer_contains:
        - '900'
      verdict: unverified
  - user: Refund 5 euros.
    replies:
      - to: refund
        response:
          confirmed: true
    expect:
      calls:
        - refund:
            amount: 5
      answer_contains:
        - '5'
      verdict: matched
