"""What the cells of a table hold: numbers, dates and words, as people write them."""
