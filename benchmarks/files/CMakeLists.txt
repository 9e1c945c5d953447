if(NOT PAIRMAT_CLI)
  return()
endif()

add_executable(read_points read_points.cpp)
target_link_libraries(read_points PRIVATE pairmat_data)
set_target_properties(read_points PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks)
