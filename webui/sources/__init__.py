"""What writes the log. Each source says what it can do."""
