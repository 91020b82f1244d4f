"""What verbs give: recipes that are fitted when read, with their parts, summaries and pictures."""
