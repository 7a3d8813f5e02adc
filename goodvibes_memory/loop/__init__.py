"""Notice errors: count repeats, note sightings, ask for lessons, and make the one automatic write."""
