version: 1
rules:
  - asked: '(?<!\d)(?P<monday>\d+) ?(?:apples|个苹果)\D+(?P<fewer>\d+)'
    then:
      - outcome: [empty, error]
        say: {en: "Error: the calculator gave no result.", zh: 错误：计算器没有给出结果。}
      - last: Make a plan
        say:
          en: '["Work out the sales on Tuesday", "Work out the sales on Wednesday", "Add up the three days"]'
          zh: '["算出周二的销量", "算出周三的销量", "把三天的销量相加"]'
      - last: ^Step 1
        say:
          en: "Thought: Tuesday is twice Monday.\nAction: calculator[{monday} * 2]"
          zh: "Thought: 周二是周一的两倍。\nAction: calculator[{monday} * 2]"
      - last: ^Step 2
        say:
          en: "Thought: Wednesday is {fewer} fewer.\nAction: calculator[{result} - {fewer}]"
          zh: "Thought: 周三比周二少 {fewer} 个。\nAction: calculator[{result} - {fewer}]"
      - last: ^Step 3
        history: '^.*calculator\[(?P<tuesday>[\d.]+) - '
        say:
          en: "Thought: Now the sum.\nAction: calculator[{monday} + {tuesday} + {result}]"
          zh: "Thought: 最后求和。\nAction: calculator[{monday} + {tuesday} + {result}]"
      - history: '\+ [\d.]+\]\nObservation: [^\n]*\Z'
        say:
          en: "Answer: The stall sold {result} apples in all."
          zh: 答案：一共卖了 {result} 个苹果。
      - say: {en: "Result: {result} apples", zh: "结果：{result} 个"}
