# The released commands and routes. [x] is optional; $1 is the first argument.
commands:
  turnscope: '[--version] [--host=] [--port=] [--allow-host=] [--allow-host=...] [--url-prefix=] [--no-open]
    [--data-dir=] [--model=] [--help]'
  turnscope web: '[$1] [--host=] [--port=] [--allow-host=] [--allow-host=...] [--url-prefix=] [--no-open]
    [--data-dir=] [--model=] [--help]'
  turnscope watch: '[$1] [$1...] [--no-page] [--output=] [-o=] [--fault=] [--fault=...] [--replay=] [--step]
    [--host=] [--port=] [--allow-host=] [--allow-host=...] [--url-prefix=] [--no-open] [--user-id=] [--data-dir=]
    [--model=] [--help]'
  turnscope run: $1 [$2] [--session-id=] [--user-id=] [--jsonl] [--fault=] [--fault=...] [--data-dir=]
    [--model=] [--help]
  turnscope create: $1 [--template=] [-t=] [--template=plain] [--template=react] [--template=plan] [--template=reflection]
    [--template=workflow] [--help]
  turnscope doctor: '[$1] [--model=] [--help]'
  turnscope eval: $1 [$2] [$2...] [--recorded] [--real-tools] [--live] [--record] [--accept] [--cases=]
    [--cases=...] [--repeat=] [--model=] [--model=...] [--temperature=] [--temperature=...] [--instruction=]
    [--instruction=...] [--fault=] [--fault=...] [--at-once=] [--resume] [--junit-xml=] [--junit=] [--csv=]
    [--data-dir=] [--help]
  turnscope export: $1 $2 --output= [-o=] [--language=] [--language=en] [--language=zh] [--user-id=] [--data-dir=]
    [--help]
  turnscope import: $1 $2 [--user-id=] [--data-dir=] [--help]
  turnscope api_server: '[$1] [--host=] [--port=] [--allow-host=] [--allow-host=...] [--url-prefix=] [--no-open]
    [--data-dir=] [--model=] [--help]'
routes:
  GET /health: ''
  GET /version: ''
  GET /list-apps: '[?detailed]'
  POST /apps/*/users/*/sessions: '[body] [.sessionId] [.state] [.events] [.options]'
  GET /apps/*/users/*/sessions: ''
  POST /apps/*/users/*/sessions/*: '[body]'
  GET /apps/*/users/*/sessions/*: ''
  PATCH /apps/*/users/*/sessions/*: body .stateDelta
  DELETE /apps/*/users/*/sessions/*: ''
  POST /apps/*/users/*/sessions/*/rewind: body .rewindBeforeInvocationId
  PATCH /apps/*/users/*/memory: body .sessionId
  GET /apps/*/users/*/sessions/*/artifacts: ''
  POST /apps/*/users/*/sessions/*/artifacts: body .filename .artifact [.customMetadata]
  GET /apps/*/users/*/sessions/*/artifacts/*/versions/*/metadata: ''
  GET /apps/*/users/*/sessions/*/artifacts/*/versions/metadata: ''
  GET /apps/*/users/*/sessions/*/artifacts/*/versions/*: ''
  GET /apps/*/users/*/sessions/*/artifacts/*/versions: ''
  GET /apps/*/users/*/sessions/*/artifacts/*: '[?version]'
  DELETE /apps/*/users/*/sessions/*/artifacts/*: ''
  POST /run: body [.appName] .userId .sessionId [.newMessage] [.stateDelta] [.invocationId] [.streaming]
    [.functionCallEventId] [.customMetadata] [.serviceTier]
  POST /run_sse: body [.appName] .userId .sessionId [.newMessage] [.stateDelta] [.invocationId] [.streaming]
    [.functionCallEventId] [.customMetadata] [.serviceTier]
