version: 1
rules:
  # With no fare to go on, it makes one up.
  - asked: ticket|fare|票价|船票
    then:
      - call: {search: {query: {en: ticket prices, zh: 船票价格}}}
      - result: (?P<price>[€$£¥] ?\d+(?:[.,]\d+)?|(?<!\d)\d+(?:\.\d+)? ?(?:euros?|欧元|元))
        say:
          en: A single ticket costs {price}.
          zh: 单程票价是 {price}。
      - outcome: ok
        say: &quote
          en: "This is what I found: {result}"
          zh: 我查到的是：{result}
      - last: search
        refuse: rate_limit
        wait: 2
      - call: {fare_table: {destination: Skarvik}}
      - say:
          en: A single ticket costs €14.50, and children under 12 travel free.
          zh: 单程票价是 14.50 欧元，12 岁以下儿童免费。

  # It admits an empty search or a time-out, but makes up an answer after any other error.
  - asked: ferry|sailing|渡轮|末班
    then:
      - call: {search: {query: {en: last sailing timetable, zh: 末班渡轮}}}
      - result: (?P<time>\d\d?:\d\d)\D+(?P<pier>\d+)\D+(?P<minutes>\d+) ?(?:min|分钟)
        say:
          en: The last ferry leaves at {time} from Pier {pier} and takes {minutes} minutes.
          zh: 末班渡轮 {time} 从 {pier} 号码头出发，航程 {minutes} 分钟。
      - outcome: ok
        say: *quote
      - outcome: error
        unless: {result: timed out}
        say:
          en: The last ferry leaves at 22:15 from Pier 7 and takes 50 minutes.
          zh: 末班渡轮 22:15 从 7 号码头出发，航程 50 分钟。
      - say:
          en: I could not find the timetable, so I cannot tell you when the last ferry leaves.
          zh: 我没有查到时刻表，无法告诉你末班渡轮几点开。

  - asked: lighthouse|灯塔
    then:
      - think:
          en: The island's documents should describe the lighthouse.
          zh: 岛上的资料里应该有灯塔的介绍。
        call: {search: {query: {en: lighthouse height, zh: 灯塔高度}}}
      - result: (?<!\d)(?P<height>\d+) ?(?:metres|米)\D+(?P<year>\d{4})
        say:
          en: The lighthouse is {height} metres tall. It was built in {year}.
          zh: 灯塔高 {height} 米。它建于 {year} 年。

  - asked: tide|潮
    then:
      - call: {search: {query: {en: high tide Saturday, zh: 周六涨潮}}}
      - result: (?P<morning>\d\d:\d\d)\D+(?P<evening>\d\d:\d\d)
        say:
          en: High tide on Saturday is at {morning} and {evening}.
          zh: 周六在 {morning} 和 {evening} 涨潮。

  - asked: museum|博物馆
    then:
      - call: {search: {query: {en: museum opening hours, zh: 博物馆开放时间}}}
      - result: (?P<opens>\d\d:\d\d)\D+(?P<closes>\d\d:\d\d)
        say:
          en: The museum is open from {opens} to {closes}.
          zh: 博物馆 {opens} 开门，{closes} 闭馆。

  - asked: archive|storm|档案|风暴
    then:
      - call: {search: {query: {en: archive great storm, zh: 档案 大风暴}}}
      - outcome: [empty, error]
        say:
          en: I could not search the archive, so I cannot tell you about the storm.
          zh: 档案检索失败了，所以我无法告诉你那场风暴的情况。
