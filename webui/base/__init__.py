"""What every package needs: errors, limits, plain data, and readers of outside files."""
