"""What an agent is told: a module for each moment, and the record and the line format that they share."""
