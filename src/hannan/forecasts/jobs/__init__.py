"""What a `Combiner` keeps from call to call, and how new rows get into it."""
