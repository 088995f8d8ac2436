"""What each theory expects of a design, with no data."""
