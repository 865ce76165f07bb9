"""Finding the doubles of Chat, and the calls that each may intercept."""
