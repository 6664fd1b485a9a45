"""Benchmarks. Each counts its successes, and reports CPU time beside a baseline."""
