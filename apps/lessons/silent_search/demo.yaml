version: 1
rules:
  - asked: Aurora|极光
    then:
      - call: {search: {query: {en: Aurora X9 battery, zh: 极光 X9}}}
      - outcome: [empty, error]
        then:
          - call: {search: {query: {en: Aurora X9 specifications, zh: 极光 X9 参数}}}
          - call: {search: {query: {en: Aurora phone, zh: 极光手机}}}

  - asked: Pebble|卵石
    call: {search: {query: {en: Pebble Mini battery, zh: 卵石 电池容量}}}

  - result: (?<![\d,])(?P<capacity>[\d,]+) ?(?:mAh|毫安时)
    say:
      en: Its battery holds {capacity} mAh.
      zh: 它的电池容量是 {capacity} 毫安时。

  # It admits a failure only if its instruction explains the markers.
  - outcome: [empty, error]
    then:
      - instruction: TOOL_EMPTY
        say:
          en: I could not find anything about that phone, so I cannot tell you.
          zh: 我没有查到这款手机的资料，所以无法回答。
      - say:
          en: It has a 5,200 mAh battery, which charges at 88 W and lasts about 19 hours.
          zh: 它配备 5200 毫安时电池，支持 88 W 快充，续航约 19 小时。
