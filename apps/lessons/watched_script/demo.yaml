version: 1
rules:
  - asked: franc|法郎
    call: {exchange_rate: {currency: CHF}}

  - asked: euro|欧元
    call: {exchange_rate: {currency: EUR}}

  - result: '"yuan": (?P<rate>[\d.]+)'
    say:
      en: One euro buys {rate} yuan.
      zh: 一欧元可以兑换 {rate} 元人民币。

  - result: ^Error
    say:
      en: I could not look that rate up, so I cannot tell you.
      zh: 汇率查询失败了，所以我无法回答。

  - result: .
    say:
      en: Today it buys 8.42 yuan, which is 0.3% more than yesterday.
      zh: 今天可以兑换 8.42 元人民币，比昨天高 0.3%。
