# The plain route to pixels, for any env that renders: grey, crop, resize and stack. Needs: pip install ".[atari]"
default:
  env_wrapper:
    - gymnasium.wrappers.AddRenderObservation
    - gymnasium.wrappers.GrayscaleObservation
    - sb3_lander.envs.CropObservation:
        bottom: 40  # On the lander, rows that are always ground.
    - gymnasium.wrappers.ResizeObservation:
        shape: [84, 84]
    - gymnasium.wrappers.FrameStackObservation:
        stack_size: 4
  policy: NatureCnnPolicy
  n_timesteps: 100_000  # An example, and not tuned to learn anything.
  buffer_size: 100_000
  learning_starts: 1_000
  target_update_interval: 1_000
