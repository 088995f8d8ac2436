"""A power analysis from a user's options to its sentences and its page."""
