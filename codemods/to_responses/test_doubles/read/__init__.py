"""Following a double to its method, its results and what tests ask of them. Nothing here changes code."""
