"""The losses, the optimisers and their constants, as tables of equations."""
