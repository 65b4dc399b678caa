"""From answers to marks, and the files that hold them."""
