name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  jazzy:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    container: ros:jazzy
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/scara_control
      - name: Install what package.xml names
        run: |
          apt-get update
          apt-get install -y git make python3-venv
          rosdep update --rosdistro jazzy
          rosdep install --from-paths src --ignore-src --rosdistro jazzy -y
      - name: Build and test with colcon, launch tests included
        run: |
          # shellcheck source=/dev/null
          source /opt/ros/jazzy/setup.bash
          colcon build
          colcon test --return-code-on-test-failure --event-handlers console_direct+
      - name: Lint and test on the ROS wheels, undisturbed by the sourced ROS
        run: |
          # shellcheck source=/dev/null
          source /opt/ros/jazzy/setup.bash
          bash src/scara_control/.ci/run
