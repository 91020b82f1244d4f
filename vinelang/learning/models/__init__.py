"""Any learner behind a formula: the rows to learn from, the recipe, and the fitted model."""
