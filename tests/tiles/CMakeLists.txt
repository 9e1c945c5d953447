# The choice of loops and their compilation, without the library.
pairmat_test(loops_test
  SOURCES compile_test.cpp tuning_test.cpp ${PROJECT_SOURCE_DIR}/plugin/exact/tuning.cpp
  LIBRARIES pairmat_kernels pairmat_api Threads::Threads)
if(TARGET pairmat_nvrtc)
  target_link_libraries(loops_test PRIVATE pairmat_nvrtc)
  target_compile_definitions(loops_test PRIVATE PAIRMAT_NVRTC=${CUDAToolkit_VERSION_MAJOR})
endif()

pairmat_test(tiles_test
  SOURCES inspect_test.cpp maths_test.cpp paths.cpp shapes_test.cpp sizes_test.cpp
  LIBRARIES pairmat_test_support pairmat_kernel_headers Threads::Threads)
