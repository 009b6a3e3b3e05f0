"""The frame of the page: header, sidebar, tabs, and the same frame as one exported file."""
