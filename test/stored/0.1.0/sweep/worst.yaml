# Run 0 of a sweep.
/**/plant:
  ros__parameters:
    seed: 852340973
    load_factor: 0.576696
    model_error: 0.0250981
    delay: 0.0
