# The parameters of the cart's nodes, which `cart-pendulum sim` reads too.
# To change some, copy them to a file of your own and pass it as --settings or settings:=.
# Each is described in docs/cart.md and by `ros2 param describe`.
/**:
  ros__parameters:
    model: full
    cart_mass: 1.0
    masses: [0.1, 0.1]
    lengths: [0.7, 0.5]
    cart_damping: 0.0
    hinge_damping: [0.0, 0.0]
    rail: 1.0
    force_limit: 50.0

/**/plant:
  ros__parameters:
    # Each task has its own initial_position, initial_velocity and push, unless they are set here.
    push_time: 3.0
    priority: 40

/**/controller:
  ros__parameters:
    # x, theta1, theta2, then their rates.
    weights: [1.0, 1.0, 1.0, 1.0, 1.0, 1.0]
    target_time: 6.0
    reserve: 0.1
    priority: 40
