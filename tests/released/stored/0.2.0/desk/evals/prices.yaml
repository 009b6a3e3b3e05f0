# A Turnscope test. Run it with `turnscope eval APP_DIR`; add --live for a real model.
version: 1
turns:
  - user: Price in Oslo?
    state:
      command: python desk.py 'Price in Oslo?' 'And again?'
    expect:
      calls:
        - price:
            city: Oslo
        - price:
            city: Oslo
      answer_contains:
        - '120'
      verdict: matched
      earlier:
        - user: Price in Oslo?
          answer_contains:
            - '120'
          verdict:
            - matched
