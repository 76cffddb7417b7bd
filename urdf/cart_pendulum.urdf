<?xml version="1.0"?>
<robot name="cart_pendulum">
  <link name="rail">
    <visual>
      <origin xyz="0 0 0" />
      <geometry>
        <box size="2.175 0.021875 0.021875" />
      </geometry>
      <material name="rail">
        <color rgba="0.7 0.72 0.75 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="-1.105 0 0" />
      <geometry>
        <box size="0.035 0.0875 0.0875" />
      </geometry>
      <material name="rail">
        <color rgba="0.7 0.72 0.75 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="1.105 0 0" />
      <geometry>
        <box size="0.035 0.0875 0.0875" />
      </geometry>
      <material name="rail">
        <color rgba="0.7 0.72 0.75 1" />
      </material>
    </visual>
  </link>
  <link name="cart">
    <inertial>
      <origin xyz="0 0 0" />
      <mass value="1" />
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0" />
    </inertial>
    <visual>
      <origin xyz="0 0 0" />
      <geometry>
        <box size="0.175 0.105 0.0875" />
      </geometry>
      <material name="cart">
        <color rgba="0 0.62 0.45 1" />
      </material>
    </visual>
  </link>
  <joint name="x" type="prismatic">
    <parent link="rail" />
    <child link="cart" />
    <origin xyz="0 0 0" />
    <dynamics damping="0" />
    <axis xyz="1 0 0" />
    <limit lower="-1" upper="1" effort="50" velocity="100" />
  </joint>
  <link name="pendulum1">
    <inertial>
      <origin xyz="0 0 0.7" />
      <mass value="0.1" />
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0" />
    </inertial>
    <visual>
      <origin xyz="0 0 0.35" />
      <geometry>
        <cylinder radius="0.00875" length="0.7" />
      </geometry>
      <material name="pendulum1">
        <color rgba="0 0.45 0.7 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0.7" />
      <geometry>
        <sphere radius="0.0291666666666667" />
      </geometry>
      <material name="pendulum1">
        <color rgba="0 0.45 0.7 1" />
      </material>
    </visual>
  </link>
  <joint name="theta1" type="continuous">
    <parent link="cart" />
    <child link="pendulum1" />
    <origin xyz="0 0.063 0" />
    <dynamics damping="0" />
    <axis xyz="0 -1 0" />
  </joint>
  <link name="pendulum2">
    <inertial>
      <origin xyz="0 0 0.5" />
      <mass value="0.1" />
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0" />
    </inertial>
    <visual>
      <origin xyz="0 0 0.25" />
      <geometry>
        <cylinder radius="0.00875" length="0.5" />
      </geometry>
      <material name="pendulum2">
        <color rgba="0.9 0.62 0 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0.5" />
      <geometry>
        <sphere radius="0.0291666666666667" />
      </geometry>
      <material name="pendulum2">
        <color rgba="0.9 0.62 0 1" />
      </material>
    </visual>
  </link>
  <joint name="theta2" type="continuous">
    <parent link="cart" />
    <child link="pendulum2" />
    <origin xyz="0 -0.063 0" />
    <dynamics damping="0" />
    <axis xyz="0 -1 0" />
  </joint>
</robot>
