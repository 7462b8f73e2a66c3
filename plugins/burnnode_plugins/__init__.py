"""The analyzers that ship with burnnode. They use only its public API."""
