"""What a verb is given: containers, dimensions, alignment, grids, weights and missing values."""
