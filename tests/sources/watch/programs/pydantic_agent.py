from pydantic_ai import Agent, ModelRetry

agent = Agent("openai:m", instructions="Help.")


@agent.tool_plain
def price(city: str) -> list:
    """The price of a room."""
    raise ModelRetry("the price service is down")


print(agent.run_sync("What does a room in Oslo cost?").output)
