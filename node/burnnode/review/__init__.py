"""Results as people see, correct and export them. The console and `export` both build on this."""
