"""Benchmarks. Each counts its successes, and reports its figure beside a baseline."""
