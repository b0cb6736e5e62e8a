"""What is estimated of each cell."""
