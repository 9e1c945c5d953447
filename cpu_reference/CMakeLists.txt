add_library(pairmat_reference STATIC reference.cpp comparison.cpp)
target_link_libraries(pairmat_reference PUBLIC pairmat_kernels PRIVATE Eigen3::Eigen OpenMP::OpenMP_CXX)
# Compensated sums need every operation rounded as written.
target_compile_options(pairmat_reference PRIVATE -ffp-contract=off)
if(PAIRMAT_SANITIZE)
  # Unoptimised and sanitized, Eigen is so slow that a validation samples even a small cloud.
  target_compile_options(pairmat_reference PRIVATE -O2)
endif()
