"""Power: how often would a planned study find its effect?"""
