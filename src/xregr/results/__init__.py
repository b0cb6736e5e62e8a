"""What results hold, how they are labelled, and how they are read back."""
