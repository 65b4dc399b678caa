"""What an exercise asks, with whose numbers, and the rule by which it is marked."""
