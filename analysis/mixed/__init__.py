"""Mixed models of choices, times and ratings, with the formulas, names and numbers of R."""
