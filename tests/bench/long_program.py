"""The program of `long_runs.py`: `long_program.py BASE_URL AGENTS STEPS`. It prints JSON."""

import json
import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

_TOOLS = [{"type": "function", "function": {"name": "read", "parameters": {"type": "object"}}}]


def work(url, agent, steps):
    """Reads a file of about 1 KB at each step, as a coding agent does. Returns the bytes sent."""
    messages, sent = [{"role": "user", "content": f"Agent {agent}: read {steps} files."}], 0
    while True:
        body = json.dumps({"model": "bench", "messages": messages, "tools": _TOOLS}).encode()
        sent += len(body)
        with urllib.request.urlopen(f"{url}/chat/completions", body) as response:
            messages.append(reply := json.load(response)["choices"][0]["message"])
        if not reply.get("tool_calls"):
            return sent
        lines = (f"limit_{n} = {len(messages) * 100 + n}  # set by {agent}" for n in range(32))
        call_id = reply["tool_calls"][0]["id"]
        messages.append({"role": "tool", "tool_call_id": call_id, "content": "\n".join(lines)})


if __name__ == "__main__":
    url, agents, steps = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    with ThreadPoolExecutor(min(agents, 16)) as pool:
        sent = sum(pool.map(lambda agent: work(url, agent, steps), range(agents)))
    print(json.dumps({"sent": sent, "seconds": time.process_time()}))
