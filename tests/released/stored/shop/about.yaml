version: 1
description: {en: Quotes prices., zh: 报价。}
prompts:
  - {en: "Price of tea?", zh: 茶多少钱？}
tour:
  - Price of tea?
  - Price of gold?
