"""The map: a page on loopback that shows a run folder, live or replayed."""
