"""The collector as a process: what it serves, leader election, health endpoints, signals, and the end of `gc once`."""
