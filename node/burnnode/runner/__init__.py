"""Loading plugins, and the supervised child processes that they run in."""
