"""A job as named equations: the model, the objective, the step, the measures, the verdict and the figures."""
