"""What can be changed about a turn, as plain objects. Each source adapts them to its own hooks."""
