version: 1
rules:
  - outcome: [empty, error]
    say:
      en: |-
        Thought: The tool gave me nothing, and I must not guess.
        Action: Finish[I could not find that out. Please ask at the museum's desk.]
      zh: |-
        Thought: 工具没有给出结果，我不能凭空猜测。
        Action: Finish[抱歉，我没有查到这项信息，请向博物馆服务台咨询。]

  - asked: '(?<!\d)(?P<adults>\d+) ?(?:adults|[个位]成人)'
    then:
      - last: '^Observation: (?P<total>[\d.]+)$'
        say:
          en: |-
            Thought: I have the total.
            Action: Finish[Tickets for {adults} adults cost {total} euros.]
          zh: |-
            Thought: 总价已经算出来了。
            Action: Finish[{adults} 位成人的门票一共 {total} 元。]
      - result: '(?:adult ticket costs|成人票价) (?P<price>\d+)'
        say:
          en: |-
            Thought: An adult pays {price} euros, so I multiply.
            Action: calculator[{price} * {adults}]
          zh: |-
            Thought: 成人票每张 {price} 元，再乘以人数。
            Action: calculator[{price} * {adults}]
      - outcome: none
        say:
          en: |-
            Thought: I need the price of an adult ticket first.
            Action: search[adult ticket]
          zh: |-
            Thought: 先查成人票的价格。
            Action: search[成人 票价]

  - asked: open|开放
    then:
      - result: '(?P<opens>\d\d:\d\d)\D+(?P<closes>\d\d:\d\d)'
        say:
          en: |-
            Thought: The document gives the hours.
            Action: Finish[It is open from {opens} to {closes}.]
          zh: |-
            Thought: 资料里写明了开放时间。
            Action: Finish[博物馆 {opens} 开馆，{closes} 闭馆。]
      - outcome: none
        say:
          en: |-
            Thought: I should look up the hours.
            Action: search[opening hours]
          zh: |-
            Thought: 查一下开放时间。
            Action: search[开放时间]

  - asked: parking|停车
    outcome: none
    say:
      en: |-
        Thought: The documents may mention parking.
        Action: search[parking fee]
      zh: |-
        Thought: 资料里也许提到了停车。
        Action: search[停车 收费]
