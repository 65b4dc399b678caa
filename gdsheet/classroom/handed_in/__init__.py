"""From the files that come back to each student's answers."""
