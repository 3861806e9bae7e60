cmake_minimum_required(VERSION 3.16)
project(lime3d_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/Classified.msg
  msg/Explanation.msg
  msg/Explanations.msg
  msg/Label.msg
  msg/Labels.msg
  srv/Explain.srv
  DEPENDENCIES geometry_msgs sensor_msgs std_msgs
)
ament_export_dependencies(rosidl_default_runtime)
ament_package()

# ament_python_install_package clashes with the message generator before Lyrical, so the sources
# are installed beside the generated messages by hand.
ament_get_python_install_dir(python_dir)
install(DIRECTORY lime3d_ros DESTINATION ${python_dir} PATTERN "__pycache__" EXCLUDE)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN "__pycache__" EXCLUDE)
foreach(node classifier explainer recorder replay segmenter viewer)
  install(PROGRAMS scripts/node DESTINATION lib/${PROJECT_NAME} RENAME ${node})
endforeach()
install(PROGRAMS scripts/lime3d DESTINATION bin)
