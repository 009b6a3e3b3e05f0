"""What every part of the page builds on: the tab's state, its view of the log, and controls."""
