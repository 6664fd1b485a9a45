"""Which messages a receiver verifies. Each policy implements `v2v.model.Policy`."""
