"""Our web search, for an agent that has Gemini's and runs on another model."""

import asyncio

from google.adk.tools.function_tool import FunctionTool

from webui.runtime.tools.web_search import search


async def google_search(query: str) -> str:
    """Searches the web, and returns the best results with their addresses.

    This is Turnscope's search, in place of the one that is built into Gemini.
    """
    return await asyncio.to_thread(search, query)


SEARCH = FunctionTool(google_search)
