add_executable(hosts_benchmark native.cpp apply.f90)
target_link_libraries(hosts_benchmark PRIVATE pairmat::fortran pairmat_petsc Eigen3::Eigen)
set_target_properties(hosts_benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks)
