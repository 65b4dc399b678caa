"""Makes the builder and the course site."""
