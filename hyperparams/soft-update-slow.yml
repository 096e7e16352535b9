# Published recipe: a soft target update with a low learning rate.
LunarLander-v2: &recipe
  policy: MlpPolicy
  policy_kwargs:
    net_arch: [64, 64]  # Our choice: the source says only "fully connected".
  n_timesteps: 500_000  # Our choice.
  learning_rate: 1e-4
  gamma: 0.99
  loss: mse
  max_grad_norm: .inf  # Our choice: the source mentions no clipping.
  buffer_size: 100_000
  batch_size: 64
  learning_starts: 64  # Our choice: as soon as there is a batch.
  train_freq: 4  # Env steps for each update.
  tau_per_update: 0.001
  exploration_step_factor: 0.999
  exploration_final_eps: 0.01
  callback:
    - sb3_lander.callbacks.SolveThreshold
    - sb3_lander.callbacks.GifRecorder
    - sb3_lander.callbacks.PolicyPlots
LunarLander-v3: *recipe
LunarLanderWind-v0: *recipe
