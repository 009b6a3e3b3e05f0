version: 1
commands:
  - python desk.py 'Price in Oslo?' 'And again?'
  - python desk.py 'Price in Rome?'
