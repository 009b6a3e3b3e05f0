version: 1
commands:
  - python agent.py --careful {message}
  - python agent.py {message}
