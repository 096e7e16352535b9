"""Playing, scoring and picturing agents, whoever trained them."""
