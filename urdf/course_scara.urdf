<?xml version="1.0"?>
<!--
  The SCARA of the project in NYU's Foundations of Robotics, after Siciliano, Sciavicco, Villani
  and Oriolo. The course gives masses, ranges and inertias about the vertical. The effort and
  speed limits, the shapes and the other inertias (which no motion of a SCARA feels) are ours.
  The motors are in config/course_robot.yaml.
-->
<robot name="course_scara">
  <material name="graphite"><color rgba="0.36 0.39 0.44 1"/></material>
  <material name="ivory"><color rgba="0.93 0.93 0.90 1"/></material>
  <material name="blue"><color rgba="0.13 0.42 0.75 1"/></material>
  <material name="steel"><color rgba="0.68 0.71 0.75 1"/></material>
  <material name="orange"><color rgba="0.95 0.52 0.12 1"/></material>

  <link name="base_link">
    <visual>
      <origin xyz="0 0 0.02"/>
      <geometry><box size="0.44 0.44 0.04"/></geometry>
      <material name="graphite"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.14"/>
      <geometry><cylinder radius="0.15" length="0.2"/></geometry>
      <material name="graphite"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.52"/>
      <geometry><cylinder radius="0.11" length="0.56"/></geometry>
      <material name="ivory"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.835"/>
      <geometry><cylinder radius="0.125" length="0.07"/></geometry>
      <material name="graphite"/>
    </visual>
  </link>

  <joint name="theta1" type="revolute">
    <parent link="base_link"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0.93"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.5707963267948966" upper="1.5707963267948966" effort="400" velocity="3"/>
  </joint>

  <link name="upper_arm">
    <inertial>
      <origin xyz="0.25 0 0"/>
      <mass value="25"/>
      <inertia ixx="0.2" iyy="4.9" izz="5" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><cylinder radius="0.12" length="0.12"/></geometry>
      <material name="blue"/>
    </visual>
    <visual>
      <origin xyz="0.25 0 0"/>
      <geometry><box size="0.5 0.18 0.11"/></geometry>
      <material name="blue"/>
    </visual>
    <visual>
      <origin xyz="0.5 0 0"/>
      <geometry><cylinder radius="0.1" length="0.12"/></geometry>
      <material name="blue"/>
    </visual>
    <visual>
      <origin xyz="0.5 0 0.07"/>
      <geometry><cylinder radius="0.08" length="0.02"/></geometry>
      <material name="graphite"/>
    </visual>
  </link>

  <joint name="theta2" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0.5 0 0.13"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.5707963267948966" upper="0.7853981633974483" effort="250" velocity="3"/>
  </joint>

  <link name="forearm">
    <inertial>
      <origin xyz="0.25 0 0"/>
      <mass value="25"/>
      <inertia ixx="0.2" iyy="4.9" izz="5" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><cylinder radius="0.1" length="0.1"/></geometry>
      <material name="ivory"/>
    </visual>
    <visual>
      <origin xyz="0.25 0 0"/>
      <geometry><box size="0.5 0.14 0.09"/></geometry>
      <material name="ivory"/>
    </visual>
    <visual>
      <origin xyz="0.5 0 0"/>
      <geometry><cylinder radius="0.075" length="0.1"/></geometry>
      <material name="ivory"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.11"/>
      <geometry><cylinder radius="0.065" length="0.12"/></geometry>
      <material name="graphite"/>
    </visual>
    <visual>
      <origin xyz="0.5 0 0"/>
      <geometry><cylinder radius="0.045" length="0.2"/></geometry>
      <material name="graphite"/>
    </visual>
  </link>

  <!-- d3 is the distance of the tool below the height of 1 m. -->
  <joint name="d3" type="prismatic">
    <parent link="forearm"/>
    <child link="quill"/>
    <origin xyz="0.5 0 -0.06"/>
    <axis xyz="0 0 -1"/>
    <limit lower="0.25" upper="1" effort="600" velocity="1.5"/>
  </joint>

  <link name="quill">
    <inertial>
      <origin xyz="0 0 0.68"/>
      <mass value="10"/>
      <inertia ixx="0.9" iyy="0.9" izz="0" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.68"/>
      <geometry><cylinder radius="0.022" length="1.04"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0 0 1.215"/>
      <geometry><cylinder radius="0.034" length="0.03"/></geometry>
      <material name="graphite"/>
    </visual>
  </link>

  <joint name="theta4" type="revolute">
    <parent link="quill"/>
    <child link="gripper"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" effort="40" velocity="6"/>
  </joint>

  <link name="gripper">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0"/>
      <inertia ixx="0.5" iyy="0.5" izz="1" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.16"/>
      <geometry><cylinder radius="0.04" length="0.04"/></geometry>
      <material name="graphite"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.125"/>
      <geometry><box size="0.16 0.06 0.03"/></geometry>
      <material name="blue"/>
    </visual>
    <visual>
      <origin xyz="0.0575 0 0.07"/>
      <geometry><box size="0.015 0.05 0.09"/></geometry>
      <material name="graphite"/>
    </visual>
    <visual>
      <origin xyz="-0.0575 0 0.07"/>
      <geometry><box size="0.015 0.05 0.09"/></geometry>
      <material name="graphite"/>
    </visual>
  </link>

  <joint name="tool_mount" type="fixed">
    <parent link="gripper"/>
    <child link="tool"/>
    <origin xyz="0 0 0"/>
  </joint>

  <link name="tool"/>

  <joint name="payload_mount" type="fixed">
    <parent link="tool"/>
    <child link="payload"/>
    <origin xyz="0 0 0"/>
  </joint>

  <!-- A point mass on the tool axis, drawn as a block that stands on the tool point. -->
  <link name="payload">
    <inertial>
      <origin xyz="0 0 0.045"/>
      <mass value="5"/>
      <inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.045"/>
      <geometry><box size="0.1 0.1 0.09"/></geometry>
      <material name="orange"/>
    </visual>
  </link>
</robot>
