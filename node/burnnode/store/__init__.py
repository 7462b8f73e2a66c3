"""The data folder: content-addressed files, and the tables that describe them."""
