# Builds the first example against an installed library: cmake -B build && cmake --build build
cmake_minimum_required(VERSION 3.13)
project(first C)

find_package(scalebloom 1.2 REQUIRED)

add_executable(first first.c)
target_link_libraries(first PRIVATE scalebloom::scalebloom)
