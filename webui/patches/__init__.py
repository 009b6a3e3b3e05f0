"""Every change that Turnscope makes to the whole process. Add none: each can surprise an app.

- `environment` subclasses `os.environ`: apps share one process, and must not share their keys.
  It also wraps the start of threads and child processes, to give them their app's variables.
- `file_writes` adds an audit hook, so that a file that a tool wrote is not taken for an edit.
- `app_imports` gives an app's modules their own `__import__`: two apps may each have a `tools.py`.
- `public_names` lends those modules their usual names while ADK reads a `root_agent.yaml`.
- `finders` puts both into `sys.meta_path`, one thread at a time.
- `output` tees `sys.stdout`, `sys.stderr` and log records while a tool runs, to keep its output.
- `http_clients` wraps httpx's `send`: ADK's model classes make their own clients, with no hook.
- `quick_imports` holds back two libraries that the page's socket imports but never uses.

`sources.adk.node_calls` wraps `run` in two of ADK's node classes, for which ADK has no hook.
`cli` also sets up the process that it owns: its streams, its signals and its log records.
"""
