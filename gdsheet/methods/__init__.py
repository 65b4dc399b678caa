"""The losses and the optimisers, as tables of equations."""
