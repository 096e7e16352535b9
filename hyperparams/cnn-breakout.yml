# Published recipe: two convolutions and one fully connected layer, on Breakout. Needs: pip install ".[atari]"
BreakoutNoFrameskip-v4:
  env_wrapper:
    - sb3_lander.envs.CropObservation:
        top: 34  # Our choice: the score above the field, and the empty rows below it.
        bottom: 16
    - stable_baselines3.common.atari_wrappers.AtariWrapper  # Grey and 84×84. Its other steps are our choice.
  frame_stack: 4
  policy: SmallCnnPolicy  # Our choice of sizes.
  n_timesteps: 5_000_000  # 100 games of at most 50,000 steps.
  learning_rate: 2.5e-4  # With Adam; the source also names RMSprop.
  gamma: 0.9
  buffer_size: 1_000_000
  batch_size: 64
  learning_starts: 64
  train_freq: 4  # Our choice.
  target_update_interval: 100
  exploration_exp_rate: 0.00001
  exploration_final_eps: 0.01
  callback:
    - stable_baselines3.common.callbacks.StopTrainingOnMaxEpisodes:
        max_episodes: 500  # 100 games: the wrapper ends an episode at each of a game's five lives.
    - sb3_lander.callbacks.PolicyPlots:
        threshold: 0
