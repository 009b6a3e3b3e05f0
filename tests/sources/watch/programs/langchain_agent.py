from langchain.agents import create_agent
from langchain_openai import ChatOpenAI


def price(city: str) -> list:
    """The price of a room."""
    return []


agent = create_agent(ChatOpenAI(model="m"), [price], system_prompt="Help.")
state = agent.invoke({"messages": [("user", "What does a room in Oslo cost?")]})
print(state["messages"][-1].content)
