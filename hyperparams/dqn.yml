LunarLander-v2: &calm
  policy: MlpPolicy
  n_timesteps: 150_000
  n_envs: 4
  train_freq: 1
  gradient_steps: 2
  batch_size: 128
  learning_starts: 1_000
  buffer_size: 100_000
  learning_rate: lin_1e-3
  gamma: 0.99
  n_steps: 5
  loss: mse
  max_grad_norm: 1000
  double_q: true
  mirror: true
  tau_per_update: 0.1
  exploration_steps: 2_000
  exploration_final_eps: 0.01
  policy_kwargs:
    net_arch: [64, 64]
    layer_norm: true
    input_scale: [2, 1.2, 2, 2, 2.4, 2.4, 1, 1]
    value_scale: 20
  callback:
    - sb3_lander.callbacks.SolveThreshold
    - sb3_lander.callbacks.GifRecorder
    - sb3_lander.callbacks.PolicyPlots
LunarLanderWind-v0: *calm
