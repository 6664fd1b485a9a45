"""Long and rough runs, and the checks on what they leave."""
