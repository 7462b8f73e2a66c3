"""Running analyzers: plugin loading, the supervised child process, read-analyze-encode."""
