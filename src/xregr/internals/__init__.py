"""The names of other libraries that are not public, and may move: a file for each library."""
