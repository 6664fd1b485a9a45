"""Where vehicles are. Each kind of path implements `v2v.model.Path`."""
