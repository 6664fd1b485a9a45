"""Ways of authenticating a message. Each implements `v2v.model.Scheme`."""
