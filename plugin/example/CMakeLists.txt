# A project of its own, which knows nothing of Oriel but an installation.
cmake_minimum_required(VERSION 3.20)
project(Solo LANGUAGES C)

find_package(Oriel 0.1 REQUIRED)
add_library(solo MODULE solo.c)
target_link_libraries(solo PRIVATE Oriel::device)
