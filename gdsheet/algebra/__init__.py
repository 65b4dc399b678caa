"""One small expression tree, its parser and derivatives, and a printer for each target."""
