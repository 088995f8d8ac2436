"""Many independent runs, on this computer or a cluster, and their progress."""
