"""The compiled loop that issues forecasts, and the learners that it runs."""
