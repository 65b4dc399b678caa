"""What the playground runs: equations printed as JavaScript, and the modules that carry them."""
