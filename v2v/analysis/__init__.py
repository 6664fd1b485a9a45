"""Metrics and reports. They are derived from a run folder's logs, and from nothing else."""
