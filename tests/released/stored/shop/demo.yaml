version: 1
rules:
  - asked: busy
    then:
      - refuse: rate_limit
        times: 1
        wait: 0
      - say: Free again.
  - asked: price of (?P<item>\w+)
    instruction: clerk
    unless: {history: closed}
    then:
      - call: {lookup: {item: "{item}"}}
        think: I should look it up.
      - result: (?P<price>\d+) euros
        say: {en: "It is {price} euros.", zh: "{price} 欧元。"}
      - outcome: [empty, error]
        say: I could not find the price.
  - last: closed
    say: "You said: {asked}"
