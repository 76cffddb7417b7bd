# What colcon builds: all that pip installs from setup.py, and the action, which needs a compiler.
cmake_minimum_required(VERSION 3.16)
project(scara_control)

include(cmake/ros_wheels.cmake)
find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(action_msgs REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
drop_missing_include_folders()

rosidl_generate_interfaces(${PROJECT_NAME} action/Move.action DEPENDENCIES action_msgs geometry_msgs)
keep_python_include_folders_private()
ament_export_dependencies(rosidl_default_runtime)

# The generator has made a Python package of our name, and ament refuses a second one. So the files
# are installed over it: ours replace its empty __init__.py, and scara_control.action stays.
file(GLOB packages CONFIGURE_DEPENDS src/*/__init__.py)
list(TRANSFORM packages REPLACE "/__init__.py$" "")
install(
  DIRECTORY ${packages} DESTINATION "${PYTHON_INSTALL_DIR}"
  PATTERN __pycache__ EXCLUDE PATTERN *.pyc EXCLUDE PATTERN *.nb? EXCLUDE
)
install(
  DIRECTORY config launch urdf DESTINATION share/${PROJECT_NAME}
  PATTERN __pycache__ EXCLUDE PATTERN *.pyc EXCLUDE
)

# Each of setup.py's console scripts becomes an executable for `ros2 run`.
set(entry_point "^ *\"([a-z_-]+) = ([a-z_.]+):([a-z_]+)\",$")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS setup.py)
file(STRINGS setup.py lines REGEX "${entry_point}")
foreach(line IN LISTS lines)
  string(REGEX MATCH "${entry_point}" _ "${line}")
  set(executable "${CMAKE_CURRENT_BINARY_DIR}/executables/${CMAKE_MATCH_1}")
  set(module "${CMAKE_MATCH_2}")
  set(function "${CMAKE_MATCH_3}")
  configure_file(cmake/executable.py.in "${executable}" @ONLY)
  install(PROGRAMS "${executable}" DESTINATION lib/${PROJECT_NAME})
endforeach()

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(pytest test TIMEOUT 1800 WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
endif()

ament_package()
