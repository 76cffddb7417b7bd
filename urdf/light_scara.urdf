<?xml version="1.0"?>
<!--
  A light industrial SCARA of this project's own design: 550 mm of reach, 200 mm of stroke, for
  loads of up to 5 kg. It is no maker's product. Its drives are in config/light_robot.yaml.
  The root frame is on the table, under the shoulder.
-->
<robot name="light_scara">
  <material name="graphite"><color rgba="0.30 0.33 0.38 1"/></material>
  <material name="ivory"><color rgba="0.93 0.93 0.90 1"/></material>
  <material name="teal"><color rgba="0.05 0.55 0.56 1"/></material>
  <material name="steel"><color rgba="0.68 0.71 0.75 1"/></material>

  <link name="base_link">
    <visual>
      <origin xyz="0 0 0.14"/>
      <geometry><cylinder radius="0.07" length="0.24"/></geometry>
      <material name="ivory"/>
    </visual>
    <visual>
      <origin xyz="-0.07 0 0.11"/>
      <geometry><box size="0.1 0.12 0.18"/></geometry>
      <material name="ivory"/>
    </visual>
    <visual>
      <origin xyz="-0.025 0 0.01"/>
      <geometry><box size="0.21 0.16 0.02"/></geometry>
      <material name="graphite"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.275"/>
      <geometry><cylinder radius="0.062" length="0.03"/></geometry>
      <material name="graphite"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.145"/>
      <geometry><cylinder radius="0.07" length="0.29"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.07 0 0.11"/>
      <geometry><box size="0.1 0.12 0.18"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.025 0 0.01"/>
      <geometry><box size="0.21 0.16 0.02"/></geometry>
    </collision>
  </link>

  <joint name="shoulder" type="revolute">
    <parent link="base_link"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0.32"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.3" upper="2.3" effort="215" velocity="9"/>
  </joint>

  <link name="upper_arm">
    <inertial>
      <origin xyz="0.14 0 0"/>
      <mass value="3.6"/>
      <inertia ixx="0.005" iyy="0.046" izz="0.049" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><cylinder radius="0.062" length="0.06"/></geometry>
      <material name="teal"/>
    </visual>
    <visual>
      <origin xyz="0.15 0 0"/>
      <geometry><box size="0.3 0.095 0.054"/></geometry>
      <material name="teal"/>
    </visual>
    <visual>
      <origin xyz="0.3 0 0"/>
      <geometry><cylinder radius="0.052" length="0.06"/></geometry>
      <material name="teal"/>
    </visual>
    <visual>
      <origin xyz="0.3 0 0.035"/>
      <geometry><cylinder radius="0.045" length="0.01"/></geometry>
      <material name="graphite"/>
    </visual>
    <collision>
      <origin xyz="0 0 0"/>
      <geometry><cylinder radius="0.062" length="0.06"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.15 0 0"/>
      <geometry><box size="0.3 0.095 0.054"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.3 0 0.005"/>
      <geometry><cylinder radius="0.052" length="0.07"/></geometry>
    </collision>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0.3 0 0.04"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.55" upper="2.55" effort="108" velocity="12"/>
  </joint>

  <link name="forearm">
    <inertial>
      <origin xyz="0.1 0 0.05"/>
      <mass value="5.4"/>
      <inertia ixx="0.013" iyy="0.052" izz="0.05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.075"/>
      <geometry><cylinder radius="0.056" length="0.15"/></geometry>
      <material name="ivory"/>
    </visual>
    <visual>
      <origin xyz="0.125 0 0.055"/>
      <geometry><box size="0.25 0.095 0.11"/></geometry>
      <material name="ivory"/>
    </visual>
    <visual>
      <origin xyz="0.25 0 0.055"/>
      <geometry><cylinder radius="0.048" length="0.11"/></geometry>
      <material name="ivory"/>
    </visual>
    <visual>
      <origin xyz="0.25 0 0.115"/>
      <geometry><cylinder radius="0.02" length="0.01"/></geometry>
      <material name="graphite"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.075"/>
      <geometry><cylinder radius="0.056" length="0.15"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.125 0 0.055"/>
      <geometry><box size="0.25 0.095 0.11"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.25 0 0.06"/>
      <geometry><cylinder radius="0.048" length="0.12"/></geometry>
    </collision>
  </link>

  <!-- At 0 the slide is at its top, with the flange 0.28 m above the table. -->
  <joint name="slide" type="prismatic">
    <parent link="forearm"/>
    <child link="quill"/>
    <origin xyz="0.25 0 -0.08"/>
    <axis xyz="0 0 1"/>
    <limit lower="-0.2" upper="0" effort="480" velocity="1.6"/>
  </joint>

  <link name="quill">
    <inertial>
      <origin xyz="0 0 0.22"/>
      <mass value="0.7"/>
      <inertia ixx="0.0105" iyy="0.0105" izz="4e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.22"/>
      <geometry><cylinder radius="0.01" length="0.41"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.42"/>
      <geometry><cylinder radius="0.016" length="0.012"/></geometry>
      <material name="steel"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.22"/>
      <geometry><cylinder radius="0.01" length="0.41"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.42"/>
      <geometry><cylinder radius="0.016" length="0.012"/></geometry>
    </collision>
  </link>

  <joint name="wrist" type="revolute">
    <parent link="quill"/>
    <child link="flange"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" effort="11" velocity="30"/>
  </joint>

  <link name="flange">
    <inertial>
      <origin xyz="0 0 0.008"/>
      <mass value="0.15"/>
      <inertia ixx="3e-05" iyy="3e-05" izz="5e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.0075"/>
      <geometry><cylinder radius="0.025" length="0.015"/></geometry>
      <material name="graphite"/>
    </visual>
    <visual>
      <origin xyz="0.02 0 0.0075"/>
      <geometry><box size="0.01 0.008 0.011"/></geometry>
      <material name="graphite"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.0075"/>
      <geometry><cylinder radius="0.026" length="0.015"/></geometry>
    </collision>
  </link>
</robot>
