"""Reads V2Verifier's configurations as fleets."""
