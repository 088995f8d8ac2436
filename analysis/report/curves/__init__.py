"""Learning curves as figures and pages."""
