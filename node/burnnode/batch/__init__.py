"""Files in, folders of results out: `burnnode analyze` and `burnnode.analyze`."""
