"""Projects, their sessions, and the turns that are running in them."""
