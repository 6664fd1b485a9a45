"""Reading and verifying captures. See docs/decode.md."""
