"""The methods of finding a fit's errors, an object each."""
