"""A loop written by hand, with its address in its code."""

import json
import sys

from openai import OpenAI

client = OpenAI(base_url=sys.argv[1], api_key="written-in-the-code")
messages = [{"role": "user", "content": "What does a room in Oslo cost?"}]
while True:
    with client.chat.completions.stream(model="m", messages=messages) as stream:
        reply = stream.get_final_completion().choices[0].message
    if not reply.tool_calls:
        break
    messages.append(reply.model_dump(exclude_none=True))
    for call in reply.tool_calls:
        failure = json.dumps({"error": "the price service is down"})
        messages.append({"role": "tool", "tool_call_id": call.id, "content": failure})
print(reply.content)
