"""What gives stations their clocks, sockets and files: live processes, or virtual time."""
