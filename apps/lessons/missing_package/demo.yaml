version: 1
rules:
  - asked: (?<!\d)(?P<left>\d+) ?(?:times|乘以|[×*]) ?(?P<right>\d+)
    then:
      - call: {calculator: {expression: "{left} * {right}"}}
      - outcome: ok
        say: {en: "That makes {result}.", zh: "结果是 {result}。"}

  - asked: news|新闻
    then:
      - call: {search: {query: {en: news today, zh: 今日新闻}}}
      - result: install (?P<package>\w+)
        say:
          en: I cannot search, because the package `{package}` is missing. I can still calculate.
          zh: 缺少 `{package}` 这个包，我无法搜索。计算功能不受影响。
