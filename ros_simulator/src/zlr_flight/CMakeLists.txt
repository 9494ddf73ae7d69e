cmake_minimum_required(VERSION 3.16)
project(zlr_flight CXX)

find_package(catkin REQUIRED COMPONENTS tf2)
find_package(Eigen3 REQUIRED NO_MODULE)
find_library(NLOPT nlopt)
catkin_package()

# The module is for the nodes' Python, which is not the system's that catkin runs on.
set(NODE_PYTHON python3 CACHE STRING "The Python that runs the nodes")
function(ask_python variable)
  execute_process(COMMAND ${NODE_PYTHON} -c "import pybind11, sys, sysconfig; print(${ARGN})"
                  OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "${NODE_PYTHON} has no pybind11: run ros_simulator/setup.sh")
  endif()
  set(${variable} "${answer}" PARENT_SCOPE)
endfunction()
ask_python(PYBIND11_HEADERS "pybind11.get_include()")
ask_python(PYTHON_HEADERS "sysconfig.get_path('include')")
ask_python(MODULE_SUFFIX "sysconfig.get_config_var('EXT_SUFFIX')")
ask_python(NODE_PREFIX "sys.prefix")

add_library(flight STATIC
  src/column_map.cpp src/distance_field.cpp src/frames.cpp src/geometric_search.cpp
  src/kinodynamic_search.cpp src/optimiser.cpp src/planner.cpp src/quadrotor.cpp
  src/surroundings.cpp src/voxel_map.cpp src/world.cpp src/yaw.cpp)
target_precompile_headers(flight PRIVATE <Eigen/Core> <vector>)
target_compile_features(flight PUBLIC cxx_std_17)
target_compile_options(flight PUBLIC -Wall -Wextra -fPIC -fvisibility=hidden -fno-math-errno)
target_include_directories(flight PUBLIC include)
target_include_directories(flight SYSTEM PRIVATE ${catkin_INCLUDE_DIRS})
target_link_libraries(flight PUBLIC Eigen3::Eigen ${NLOPT} ${catkin_LIBRARIES})

add_library(zlr_flight MODULE src/bindings.cpp)
target_include_directories(zlr_flight SYSTEM PRIVATE ${PYBIND11_HEADERS} ${PYTHON_HEADERS})
target_compile_options(zlr_flight PRIVATE -O1)  # halves its build time
target_link_libraries(zlr_flight PRIVATE flight)
set_target_properties(zlr_flight PROPERTIES PREFIX "" SUFFIX ${MODULE_SUFFIX}
  LIBRARY_OUTPUT_DIRECTORY ${CATKIN_DEVEL_PREFIX}/${CATKIN_GLOBAL_PYTHON_DESTINATION})

add_library(zlr_loopback MODULE src/loopback.cpp)
target_link_libraries(zlr_loopback PRIVATE ${CMAKE_DL_LIBS})

get_filename_component(REPOSITORY ../../.. ABSOLUTE)
catkin_add_env_hooks(50.zlr SHELLS sh DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
