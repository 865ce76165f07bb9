"""Which binding a name reads, and what the tests around it show."""
