"""The run folder: its formats, and writing it while a run goes on. See docs/run-folder.md."""
