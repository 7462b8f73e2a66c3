"""`burnnode demo`, and the picture that it draws when it is given none."""
