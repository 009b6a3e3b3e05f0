version: 1
rules:
  - asked: high street|主街
    then:
      - instruction: ^Give the best argument for
        say:
          en: Supporters expect cleaner air and safer walks to school.
          zh: 支持者认为，空气会更干净，孩子上学也更安全。
      - instruction: ^Give the best argument against
        say:
          en: Shopkeepers fear that customers will drive elsewhere.
          zh: 店主们担心，顾客会开车去别处。

      - instruction: "^Write a news item.*For: (?P<pro>[^\n]{0,300})\nAgainst: (?P<con>[^\n]*)"
        then:
          - instruction: "editor's note: \\S"
            say:
              en: The high street may close to cars. {pro} {con}
              zh: 主街或将禁止汽车通行。{pro}{con}
          - say:
              en: The high street may close to cars. {pro}
              zh: 主街或将禁止汽车通行。{pro}
      - instruction: ^Edit this draft
        then:
          - instruction: Shopkeepers|店主
            call: {exit_loop: {}}
          - say: {en: It lacks the case against., zh: 缺少反对方的意见。}

  # The publisher keeps to its schema, whatever was asked.
  - instruction: "Headline: (?P<headline>[^\n]{0,300})\nBody: (?P<body>[^\n]*)"
    say: '{"headline": "{headline}", "body": "{body}"}'
