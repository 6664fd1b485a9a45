"""What `v2v` exports for scripts and notebooks."""
