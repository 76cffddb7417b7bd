# Lets the package build in an active virtual environment that has ROS from PyPI's wheels.
# With a sourced ROS installation, this file changes nothing.

if(NOT DEFINED ENV{AMENT_PREFIX_PATH} AND EXISTS "$ENV{VIRTUAL_ENV}/share/ament_cmake")
  set(ROS_WHEELS "$ENV{VIRTUAL_ENV}")
  set(ENV{AMENT_PREFIX_PATH} "${ROS_WHEELS}")
  list(APPEND CMAKE_PREFIX_PATH "${ROS_WHEELS}")
  set(Python3_EXECUTABLE "${ROS_WHEELS}/bin/python")
endif()

# The wheels' message packages name include folders of the machine that built them.
function(drop_missing_include_folders)
  foreach(package action_msgs builtin_interfaces geometry_msgs service_msgs std_msgs unique_identifier_msgs)
    set(target ${package}::${package}__rosidl_generator_py)
    if(TARGET ${target})
      get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
      foreach(folder IN LISTS folders)
        if(IS_ABSOLUTE "${folder}" AND NOT EXISTS "${folder}")
          list(REMOVE_ITEM folders "${folder}")
          set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${folders}")
        endif()
      endforeach()
    endif()
  endforeach()
endfunction()

# CMake refuses to export a folder inside the sources, and .venv, with NumPy's headers, is there.
function(keep_python_include_folders_private)
  set(target ${PROJECT_NAME}__rosidl_generator_py)
  if(ROS_WHEELS AND TARGET ${target})
    get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
    list(TRANSFORM folders REPLACE "^(/.*)$" "$<BUILD_INTERFACE:\\1>")
    set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${folders}")
  endif()
endfunction()
