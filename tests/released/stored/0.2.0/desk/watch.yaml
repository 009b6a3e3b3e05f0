version: 1
commands:
  - python desk.py 'Price in Oslo?' 'And again?'
