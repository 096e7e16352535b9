"""From settings to results: one training run, and the many that make a comparison or a sweep."""
