"""The papers' simulations. Each is a few lines, shown on the page beside its figure."""
