cmake_minimum_required(VERSION 3.16)
project(crop_severity_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
set(MESSAGE_DEPENDENCIES builtin_interfaces geometry_msgs sensor_msgs std_msgs)
foreach(dependency ${MESSAGE_DEPENDENCIES})
  find_package(${dependency} REQUIRED)
endforeach()

file(GLOB INTERFACES CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${INTERFACES} DEPENDENCIES ${MESSAGE_DEPENDENCIES})

# ament_python_install_package would collide with the generated package of the same name.
install(DIRECTORY ${PROJECT_NAME}/ DESTINATION ${PYTHON_INSTALL_DIR}/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
install(DIRECTORY launch config DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

# Each node starts with the Python that is active at build time, so a virtual environment's libraries are found.
if(DEFINED ENV{VIRTUAL_ENV})
  set(NODE_PYTHON $ENV{VIRTUAL_ENV}/bin/python)
else()
  find_program(NODE_PYTHON python3 REQUIRED)
endif()
foreach(NODE severity dose simulator controller)
  configure_file(scripts/node.in ${NODE}_node @ONLY)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/${NODE}_node DESTINATION lib/${PROJECT_NAME})
endforeach()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
