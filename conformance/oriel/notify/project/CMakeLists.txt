# A user's project, which knows nothing of Oriel but an installation.
cmake_minimum_required(VERSION 3.20)
project(Pipeline LANGUAGES C)

find_package(MPI REQUIRED)
find_package(Oriel 0.1 REQUIRED)
add_executable(pipeline ../pipeline.c)
target_link_libraries(pipeline PRIVATE Oriel::oriel MPI::MPI_C)
