"""A visit from consent to debriefing, and its files. A player supplies the screen."""
