"""What is known of a loss without descending it: its lowest point and its curvature."""
