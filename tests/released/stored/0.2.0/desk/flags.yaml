version: 1
corrections:
  - tool: price
    text: '* is not stocked.'
    outcome: empty
