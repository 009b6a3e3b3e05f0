import asyncio

from agents import Agent, Runner, function_tool


@function_tool
def price(city: str) -> list:
    """The price of a room."""
    raise ConnectionError("the price service is down")


async def main():
    agent = Agent(name="desk", instructions="Help.", model="m", tools=[price])
    run = Runner.run_streamed(agent, "What does a room in Oslo cost?")
    async for _ in run.stream_events():
        pass
    print(run.final_output)


asyncio.run(main())
