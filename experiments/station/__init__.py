"""The player that runs a visit in a PsychoPy window."""
