"""`burnnode demo`, and the admission that it makes up when it is given no photo."""
