"""Sessions saved as tests, and running them live or against their recorded replies."""
