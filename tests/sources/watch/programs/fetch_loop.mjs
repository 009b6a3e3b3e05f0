const messages = [{ role: "user", content: "What does a room in Oslo cost?" }];

async function ask() {
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ model: "m", messages }),
  });
  return (await response.json()).choices[0].message;
}

const reply = await ask();
messages.push(reply, { role: "tool", tool_call_id: reply.tool_calls[0].id, content: "[]" });
console.log((await ask()).content);
