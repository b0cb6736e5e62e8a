"""One variable's stored values, fetched a piece at a time, whatever the file's format."""
