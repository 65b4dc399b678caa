"""From a table and settings to a finished run: the model, its step recipe, the descent and its diagnosis."""
