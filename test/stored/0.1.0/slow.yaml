/**:
  ros__parameters: {rate: 200.0}
