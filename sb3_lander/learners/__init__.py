"""Gradient updates. The torch learner is the specification, and the compiled one computes the same for MLPs."""
