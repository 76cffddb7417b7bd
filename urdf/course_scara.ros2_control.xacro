<?xml version="1.0"?>
<!--
  The course robot for ros2_control. Its controllers are in config/drivers/course_controllers.yaml.
  The default hardware is a mock, which reports each commanded position back and has no dynamics.
-->
<robot name="course_scara" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="plugin" default="mock_components/GenericSystem"/>
  <!-- position for the trajectory driver, or effort for the effort driver -->
  <xacro:arg name="interface" default="position"/>

  <xacro:property name="interface" value="$(arg interface)"/>
  <xacro:unless value="${interface in ('position', 'effort')}">
    ${xacro.fatal("interface must be position or effort, but is", interface)}
  </xacro:unless>

  <xacro:include filename="course_scara.urdf"/>

  <!-- Limits are left out here, because ros2_control reads them from the URDF's joints. -->
  <xacro:macro name="driven_joint" params="name start">
    <joint name="${name}">
      <command_interface name="${interface}"/>
      <state_interface name="position">
        <param name="initial_value">${start}</param>
      </state_interface>
      <state_interface name="velocity">
        <param name="initial_value">0.0</param>
      </state_interface>
    </joint>
  </xacro:macro>

  <ros2_control name="course_scara" type="system">
    <hardware>
      <plugin>$(arg plugin)</plugin>
    </hardware>
    <!-- The mock starts where the program 'course' does. -->
    <xacro:driven_joint name="theta1" start="-0.927295218"/>
    <xacro:driven_joint name="theta2" start="-1.287002218"/>
    <xacro:driven_joint name="d3" start="1.0"/>
    <xacro:driven_joint name="theta4" start="2.214297436"/>
  </ros2_control>
</robot>
