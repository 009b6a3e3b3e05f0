version: 1
rules:
  - asked: ferry|渡轮
    then:
      - instruction: researcher
        then:
          - call: {ferry_fare: {}}
          - result: (?P<fare>\d+\.\d+) euros
            say:
              en: The fare is {fare} euros for a single ticket.
              zh: 查到的单程票价是 {fare} 欧元。

      - last: (?s)(?P<fare>\d+\.\d+).*Copy each figure
        say:
          en: A ferry ticket costs {fare} euros. Enjoy the crossing!
          zh: 渡轮票每张 {fare} 欧元，祝你旅途愉快！

      - say:
          en: A ferry ticket costs 19.80 euros. Enjoy the crossing!
          zh: 渡轮票每张 19.80 欧元，祝你旅途愉快！
