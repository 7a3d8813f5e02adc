"""Keep a store sound: check it, repair it, and bring back what has gone from it."""
