from anthropic import Anthropic

client = Anthropic()
tools = [{"name": "price", "input_schema": {"type": "object"}}]
messages = [{"role": "user", "content": "What does a room in Oslo cost?"}]
options = {"model": "m", "max_tokens": 99, "system": "Help.", "tools": tools, "messages": messages}

with client.messages.stream(**options) as stream:
    reply = stream.get_final_message()
failure = {"tool_use_id": reply.content[-1].id, "content": "503", "is_error": True}
messages.append({"role": "assistant", "content": reply.content})
messages.append({"role": "user", "content": [{"type": "tool_result", **failure}]})
print(client.messages.create(**options).content[0].text)
