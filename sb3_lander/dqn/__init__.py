"""The DQN subclass, and what keeps a run safe: checks, saving, checkpoints and resuming."""
