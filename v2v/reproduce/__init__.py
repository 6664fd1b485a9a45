"""The five papers' experiments, with each published value beside ours."""
