cmake_minimum_required(VERSION 3.16)
project(zlr_sim)

find_package(catkin REQUIRED)
catkin_package()
