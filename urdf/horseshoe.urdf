<?xml version="1.0"?>
<!-- Generated from a scene by horseshoe_sim.model.urdf; do not edit. -->
<robot name="horseshoe">
  <material name="steel"><color rgba="0.34 0.71 0.91 1"/></material>
  <material name="paint"><color rgba="0.95 0.95 0.95 1"/></material>
  <link name="ground"/>
  <link name="x_carriage"/>
  <link name="y_carriage"/>
  <link name="shoe">
    <inertial>
      <origin xyz="0 0 0.0065"/>
      <mass value="1.1472461"/>
      <inertia ixx="0.00452181058279" iyy="0.00369421718441" izz="0.00818371366871" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="-0.073314 -0.035201 0.0065" rpy="0 0 -1.212026"/><geometry><box size="0.034176 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.055836 -0.062391 0.0065" rpy="0 0 -0.785398"/><geometry><box size="0.033941 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.027578 -0.080896 0.0065" rpy="0 0 -0.390607"/><geometry><box size="0.03677 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.008613 -0.088226 0.0065" rpy="0 0 -0.024995"/><geometry><box size="0.040012 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.049079 -0.084275 0.0065" rpy="0 0 0.211093"/><geometry><box size="0.042953 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.089538 -0.069965 0.0065" rpy="0 0 0.463648"/><geometry><box size="0.044721 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.108281 -0.053 0.0065" rpy="0 0 1.570796"/><geometry><box size="0.018 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.102556 -0.046275 0.0065" rpy="0 0 3.141593"/><geometry><box size="0.016 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.092256 -0.050011 0.0065" rpy="0 0 -2.297439"/><geometry><box size="0.012042 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.075275 -0.059158 0.0065" rpy="0 0 -2.819842"/><geometry><box size="0.025298 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.04493 -0.066244 0.0065" rpy="0 0 -2.976444"/><geometry><box size="0.036497 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.010414 -0.068271 0.0065" rpy="0 0 3.079174"/><geometry><box size="0.032062 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.018789 -0.062112 0.0065" rpy="0 0 2.761086"/><geometry><box size="0.026926 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.040101 -0.048059 0.0065" rpy="0 0 2.325901"/><geometry><box size="0.023345 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.052128 -0.026637 0.0065" rpy="0 0 1.85459"/><geometry><box size="0.025 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.055719 0 0.0065" rpy="0 0 1.570796"/><geometry><box size="0.028 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.052128 0.026637 0.0065" rpy="0 0 1.287002"/><geometry><box size="0.025 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.040101 0.048059 0.0065" rpy="0 0 0.815692"/><geometry><box size="0.023345 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.018789 0.062112 0.0065" rpy="0 0 0.380506"/><geometry><box size="0.026926 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.010414 0.068271 0.0065" rpy="0 0 0.062419"/><geometry><box size="0.032062 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.04493 0.066244 0.0065" rpy="0 0 -0.165149"/><geometry><box size="0.036497 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.075275 0.059158 0.0065" rpy="0 0 -0.321751"/><geometry><box size="0.025298 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.092256 0.050011 0.0065" rpy="0 0 -0.844154"/><geometry><box size="0.012042 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.102556 0.046275 0.0065" rpy="0 0 0"/><geometry><box size="0.016 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.108281 0.053 0.0065" rpy="0 0 1.570796"/><geometry><box size="0.018 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.089538 0.069965 0.0065" rpy="0 0 2.677945"/><geometry><box size="0.044721 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.049079 0.084275 0.0065" rpy="0 0 2.930499"/><geometry><box size="0.042953 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.008613 0.088226 0.0065" rpy="0 0 -3.116598"/><geometry><box size="0.040012 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.027578 0.080896 0.0065" rpy="0 0 -2.750986"/><geometry><box size="0.03677 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.055836 0.062391 0.0065" rpy="0 0 -2.356194"/><geometry><box size="0.033941 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.073314 0.035201 0.0065" rpy="0 0 -1.929567"/><geometry><box size="0.034176 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.079169 0 0.0065" rpy="0 0 -1.570796"/><geometry><box size="0.04 0.00455 0.013"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.00977 -0.088725 0.01299" rpy="0 0 0"/><geometry><box size="0.037571 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.014862 -0.084175 0.01299" rpy="0 0 0"/><geometry><box size="0.069855 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.01982 -0.079625 0.01299" rpy="0 0 0"/><geometry><box size="0.101871 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.017881 -0.075075 0.01299" rpy="0 0 0"/><geometry><box size="0.12395 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.020156 -0.070525 0.01299" rpy="0 0 0"/><geometry><box size="0.1376 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.039719 -0.065975 0.01299" rpy="0 0 0"/><geometry><box size="0.02695 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.072206 -0.065975 0.01299" rpy="0 0 0"/><geometry><box size="0.0517 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.038907 -0.061425 0.01299" rpy="0 0 0"/><geometry><box size="0.037675 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.092106 -0.061425 0.01299" rpy="0 0 0"/><geometry><box size="0.0369 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.046869 -0.056875 0.01299" rpy="0 0 0"/><geometry><box size="0.03085 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.096156 -0.056875 0.01299" rpy="0 0 0"/><geometry><box size="0.0288 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.050974 -0.052325 0.01299" rpy="0 0 0"/><geometry><box size="0.031741 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.099867 -0.052325 0.01299" rpy="0 0 0"/><geometry><box size="0.021378 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.05478 -0.047775 0.01299" rpy="0 0 0"/><geometry><box size="0.03079 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.101889 -0.047775 0.01299" rpy="0 0 0"/><geometry><box size="0.017333 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.057775 -0.043225 0.01299" rpy="0 0 0"/><geometry><box size="0.028214 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.060769 -0.038675 0.01299" rpy="0 0 0"/><geometry><box size="0.025638 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.061766 -0.034125 0.01299" rpy="0 0 0"/><geometry><box size="0.027056 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.063283 -0.029575 0.01299" rpy="0 0 0"/><geometry><box size="0.027435 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.064799 -0.025025 0.01299" rpy="0 0 0"/><geometry><box size="0.027815 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.066316 -0.020475 0.01299" rpy="0 0 0"/><geometry><box size="0.028194 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.067495 -0.015925 0.01299" rpy="0 0 0"/><geometry><box size="0.027898 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.067444 -0.011375 0.01299" rpy="0 0 0"/><geometry><box size="0.028 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.067444 -0.006825 0.01299" rpy="0 0 0"/><geometry><box size="0.028 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.067444 -0.002275 0.01299" rpy="0 0 0"/><geometry><box size="0.028 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.067444 0.002275 0.01299" rpy="0 0 0"/><geometry><box size="0.028 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.067444 0.006825 0.01299" rpy="0 0 0"/><geometry><box size="0.028 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.067444 0.011375 0.01299" rpy="0 0 0"/><geometry><box size="0.028 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.067495 0.015925 0.01299" rpy="0 0 0"/><geometry><box size="0.027898 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.066316 0.020475 0.01299" rpy="0 0 0"/><geometry><box size="0.028194 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.064799 0.025025 0.01299" rpy="0 0 0"/><geometry><box size="0.027815 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.063283 0.029575 0.01299" rpy="0 0 0"/><geometry><box size="0.027435 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.061766 0.034125 0.01299" rpy="0 0 0"/><geometry><box size="0.027056 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.060769 0.038675 0.01299" rpy="0 0 0"/><geometry><box size="0.025638 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.057775 0.043225 0.01299" rpy="0 0 0"/><geometry><box size="0.028214 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.05478 0.047775 0.01299" rpy="0 0 0"/><geometry><box size="0.03079 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.101889 0.047775 0.01299" rpy="0 0 0"/><geometry><box size="0.017333 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.050974 0.052325 0.01299" rpy="0 0 0"/><geometry><box size="0.031741 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.099867 0.052325 0.01299" rpy="0 0 0"/><geometry><box size="0.021378 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.046869 0.056875 0.01299" rpy="0 0 0"/><geometry><box size="0.03085 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.096156 0.056875 0.01299" rpy="0 0 0"/><geometry><box size="0.0288 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.038907 0.061425 0.01299" rpy="0 0 0"/><geometry><box size="0.037675 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.092106 0.061425 0.01299" rpy="0 0 0"/><geometry><box size="0.0369 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.039719 0.065975 0.01299" rpy="0 0 0"/><geometry><box size="0.02695 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.072206 0.065975 0.01299" rpy="0 0 0"/><geometry><box size="0.0517 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.020156 0.070525 0.01299" rpy="0 0 0"/><geometry><box size="0.1376 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.017881 0.075075 0.01299" rpy="0 0 0"/><geometry><box size="0.12395 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.01982 0.079625 0.01299" rpy="0 0 0"/><geometry><box size="0.101871 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.014862 0.084175 0.01299" rpy="0 0 0"/><geometry><box size="0.069855 0.00455 2e-05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.00977 0.088725 0.01299" rpy="0 0 0"/><geometry><box size="0.037571 0.00455 2e-05"/></geometry><material name="steel"/></visual>
  </link>
  <link name="stake">
    <visual><origin xyz="1.989317 -0.0058 0.075" rpy="0 0 -0.523541"/><geometry><box size="0.025403 0.00127 0.15"/></geometry><material name="paint"/></visual>
    <visual><origin xyz="1.999365 0 0.075" rpy="0 0 1.570796"/><geometry><box size="0.0254 0.00127 0.15"/></geometry><material name="paint"/></visual>
    <visual><origin xyz="1.989317 0.0058 0.075" rpy="0 0 -2.618052"/><geometry><box size="0.025403 0.00127 0.15"/></geometry><material name="paint"/></visual>
    <visual><origin xyz="1.9989 -0.010795 0.14999" rpy="0 0 0"/><geometry><box size="0.0022 0.00127 2e-05"/></geometry><material name="paint"/></visual>
    <visual><origin xyz="1.9978 -0.009525 0.14999" rpy="0 0 0"/><geometry><box size="0.0044 0.00127 2e-05"/></geometry><material name="paint"/></visual>
    <visual><origin xyz="1.9967 -0.008255 0.14999" rpy="0 0 0"/><geometry><box size="0.0066 0.00127 2e-05"/></geometry><material name="paint"/></visual>
    <visual><origin xyz="1.9956 -0.006985 0.14999" rpy="0 0 0"/><geometry><box size="0.0088 0.00127 2e-05"/></geometry><material name="paint"/></visual>
    <visual><origin xyz="1.9945 -0.005715 0.14999" rpy="0 0 0"/><geometry><box size="0.011 0.00127 2e-05"/></geometry><material name="paint"/></visual>
    <visual><origin xyz="1.9934 -0.004445 0.14999" rpy="0 0 0"/><geometry><box size="0.0132 0.00127 2e-05"/></geometry><material name="paint"/></visual>
    <visual><origin xyz="1.9923 -0.003175 0.14999" rpy="0 0 0"/><geometry><box size="0.0154 0.00127 2e-05"/></geometry><material name="paint"/></visual>
    <visual><origin xyz="1.9912 -0.001905 0.14999" rpy="0 0 0"/><geometry><box size="0.0176 0.00127 2e-05"/></geometry><material name="paint"/></visual>
    <visual><origin xyz="1.9901 -0.000635 0.14999" rpy="0 0 0"/><geometry><box size="0.0198 0.00127 2e-05"/></geometry><material name="paint"/></visual>
    <visual><origin xyz="1.9901 0.000635 0.14999" rpy="0 0 0"/><geometry><box size="0.0198 0.00127 2e-05"/></geometry><material name="paint"/></visual>
    <visual><origin xyz="1.9912 0.001905 0.14999" rpy="0 0 0"/><geometry><box size="0.0176 0.00127 2e-05"/></geometry><material name="paint"/></visual>
    <visual><origin xyz="1.9923 0.003175 0.14999" rpy="0 0 0"/><geometry><box size="0.0154 0.00127 2e-05"/></geometry><material name="paint"/></visual>
    <visual><origin xyz="1.9934 0.004445 0.14999" rpy="0 0 0"/><geometry><box size="0.0132 0.00127 2e-05"/></geometry><material name="paint"/></visual>
    <visual><origin xyz="1.9945 0.005715 0.14999" rpy="0 0 0"/><geometry><box size="0.011 0.00127 2e-05"/></geometry><material name="paint"/></visual>
    <visual><origin xyz="1.9956 0.006985 0.14999" rpy="0 0 0"/><geometry><box size="0.0088 0.00127 2e-05"/></geometry><material name="paint"/></visual>
    <visual><origin xyz="1.9967 0.008255 0.14999" rpy="0 0 0"/><geometry><box size="0.0066 0.00127 2e-05"/></geometry><material name="paint"/></visual>
    <visual><origin xyz="1.9978 0.009525 0.14999" rpy="0 0 0"/><geometry><box size="0.0044 0.00127 2e-05"/></geometry><material name="paint"/></visual>
    <visual><origin xyz="1.9989 0.010795 0.14999" rpy="0 0 0"/><geometry><box size="0.0022 0.00127 2e-05"/></geometry><material name="paint"/></visual>
  </link>
  <joint name="stake_foot" type="fixed">
    <parent link="ground"/><child link="stake"/>
  </joint>
  <joint name="x" type="prismatic">
    <parent link="ground"/><child link="x_carriage"/><axis xyz="1 0 0"/>
    <limit lower="-10000" upper="10000" effort="10000" velocity="1000"/>
  </joint>
  <joint name="y" type="prismatic">
    <parent link="x_carriage"/><child link="y_carriage"/><axis xyz="0 1 0"/>
    <limit lower="-10000" upper="10000" effort="10000" velocity="1000"/>
  </joint>
  <joint name="theta" type="continuous">
    <parent link="y_carriage"/><child link="shoe"/><axis xyz="0 0 1"/>
  </joint>
</robot>
