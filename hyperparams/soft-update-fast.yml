# Published recipe: a soft target update with a high learning rate, and epsilon that falls with each episode.
LunarLander-v2: &recipe
  policy: MlpPolicy
  policy_kwargs:
    net_arch: [64, 64]  # Our choice: the source says only "fully connected".
  n_timesteps: 500_000  # Our choice: about the 1,000 episodes that the source plans.
  learning_rate: 1e-3
  gamma: 0.99
  loss: huber  # Our choice: the source gives none, and stock SB3 can run this one.
  buffer_size: 100_000
  batch_size: 64
  learning_starts: 64  # Our choice: as soon as there is a batch.
  train_freq: 4  # Env steps for each update.
  tau_per_update: 0.001
  exploration_episode_factor: 0.995  # The customary value; the source says only that epsilon decays.
  exploration_final_eps: 0.01  # Our choice.
  callback:
    - sb3_lander.callbacks.SolveThreshold
    - sb3_lander.callbacks.GifRecorder
    - sb3_lander.callbacks.PolicyPlots
LunarLander-v3: *recipe
LunarLanderWind-v0: *recipe
