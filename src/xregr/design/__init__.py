"""From aligned inputs to an immutable plan, and its execution."""
