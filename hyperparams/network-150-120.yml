# Published recipe: layers of 150 and 120 ReLUs, MSE, Adam and uniform replay, with no target network.
LunarLander-v2: &recipe
  policy: MlpPolicy
  policy_kwargs:
    net_arch: [150, 120]
  loss: mse
  tau_per_update: 1.0  # The target is the online network itself.
  # The source gives none of the rest, so these are our choices.
  n_timesteps: 300_000
  learning_rate: 1e-3
  gamma: 0.99
  max_grad_norm: .inf
  buffer_size: 500_000
  batch_size: 64
  learning_starts: 64
  train_freq: 1
  exploration_episode_factor: 0.99
  exploration_final_eps: 0.01
  callback:
    - sb3_lander.callbacks.SolveThreshold
    - sb3_lander.callbacks.GifRecorder
    - sb3_lander.callbacks.PolicyPlots
LunarLander-v3: *recipe
LunarLanderWind-v0: *recipe
