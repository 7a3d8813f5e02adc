"""From output to a verdict: is it a failure, what is its root error, and is that the same as another. Pure."""
