"""V2Verifier's configurations, and the bytes that its flowgraphs take and give."""
