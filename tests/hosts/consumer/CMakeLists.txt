# A project outside the checkout. PAIRMAT_URL makes it fetch pairmat instead of finding it.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX Fortran)

if(PAIRMAT_URL)
  set(PAIRMAT_FORTRAN ON)
  include(FetchContent)
  FetchContent_Declare(pairmat GIT_REPOSITORY ${PAIRMAT_URL} GIT_TAG origin/HEAD)
  FetchContent_MakeAvailable(pairmat)
else()
  find_package(pairmat 0.1 REQUIRED COMPONENTS fortran)
endif()

add_executable(app app.cpp)
target_link_libraries(app PRIVATE pairmat::pairmat)

add_executable(fortran_app fortran_cg.f90)
target_link_libraries(fortran_app PRIVATE pairmat::fortran)
