"""The pages of `cuelab predict` and `cuelab phenomena`."""
