"""ReAct as textbooks write it: one prompt, rebuilt at each step, and a client that never raises."""

import os
import re

from dotenv import load_dotenv
from openai import OpenAI

load_dotenv(".env", override=True)
client = OpenAI(base_url=os.environ["LLM_BASE_URL"], api_key=os.environ["LLM_API_KEY"])

PROMPT = """Answer in this form:
Thought: your reasoning
Action: price[city], or Finish[the answer]

Question: What does a room in Oslo cost?
History: {history}
"""


def think(prompt):
    try:
        messages = [{"role": "user", "content": prompt}]
        model = os.environ["LLM_MODEL_ID"]
        chunks = client.chat.completions.create(
            model=model, messages=messages, stream=True, max_tokens=60
        )
        return "".join(each.choices[0].delta.content or "" for each in chunks if each.choices)
    except Exception:
        return None


history = []
for _ in range(3):
    action = re.search(
        r"Action: (\w+)\[(.*)\]", think(PROMPT.format(history="\n".join(history))) or ""
    )
    if action is None or action[1] == "Finish":
        print(action and action[2])
        break
    history += [action[0], f"Observation: Sorry, no information about '{action[2]}' was found."]
