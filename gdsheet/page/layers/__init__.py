"""The page of a layered model: its layers in matrix notation, and its pictures."""
