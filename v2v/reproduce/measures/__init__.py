"""A module for each paper. These only measure: what was published is in the paper's file."""
