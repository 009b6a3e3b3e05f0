"""Our web search, under the name of the one that is built into Gemini."""

from .function_tool import FunctionTool
from .web_search import search


class GoogleSearchTool(FunctionTool):
    def __init__(self, *, bypass_multi_tools_limit: bool = False) -> None:
        """The option is moot: unlike Gemini's search, this one always works beside other tools."""

        def google_search(query: str) -> str:
            """Searches the web, and returns the best results with their addresses."""
            return search(query)

        super().__init__(google_search)


google_search = GoogleSearchTool()
