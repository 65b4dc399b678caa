"""Arrays as cells: where their items stand, the formula of each, and a layered model's blocks."""
