"""What lies between a table and the statistics: ratings, agreement and saturation."""
