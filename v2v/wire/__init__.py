"""Writers for the formats on the air. The readers are native: see `v2v._native.wire`."""
