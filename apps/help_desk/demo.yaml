version: 1
rules:
  - instruction: ^Read the policy
    then:
      - call: {read_policy: {}}
      - result: (?<!\d)(?P<days>\d+) days
        say:
          en: Unused goods may be returned within {days} days.
          zh: 未使用的商品可以在 {days} 天内退货。
      - outcome: [empty, error]
        say: {en: I could not read the policy., zh: 我无法读取退货政策。}

  - instruction: ^Make refunds
    then:
      - asked: (?:refund order|订单) ?(?P<order>\d+)
        then:
          - call: {refund: {order: "{order}"}}
          - result: '"refunded": "(?P<amount>[\d.]+)'
            say:
              en: I have refunded {amount} euros for order {order}.
              zh: 订单 {order} 已退款 {amount} 欧元。
          - outcome: [empty, error]
            say:
              en: I could not refund order {order}.
              zh: 我未能完成订单 {order} 的退款。
      - asked: return|stock|退货|库存
        call: {transfer_to_agent: {agent_name: reception}}

  - instruction: ^You are a shop's help desk
    then:
      - asked: (?:refund order|订单) ?\d+
        call: {transfer_to_agent: {agent_name: billing}}
      - asked: return|退货
        then:
          - call: {policy_expert: {request: "{asked}"}}
          - outcome: ok
            say: "{result}"
      - asked: stock|库存
        then:
          - call: {ask_warehouse: {item: {en: red boots, zh: 红色靴子}}}
          - outcome: ok
            say: {en: "The warehouse says: {result}", zh: "仓库的答复是：{result}"}
