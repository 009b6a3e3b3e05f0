version: 1
corrections:
  - tool: price
    result: c3d60d76ddb9fa0f-32e8ef5cfee80b43
    outcome: error
