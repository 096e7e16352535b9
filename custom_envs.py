"""RL Zoo3 imports a module of this name at start-up, which is how it finds sb3_lander with no flag."""

try:
    import sb3_lander.zoo  # noqa: F401
except ImportError as error:
    # The zoo would swallow an ImportError and then report an unknown env.
    raise RuntimeError(f"sb3_lander could not plug into RL Zoo3: {error}") from error
