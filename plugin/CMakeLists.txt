# Both libraries stay loaded after dlclose: OpenMP threads and CUDA contexts outlive it.
set(link_options LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)

file(GLOB sources CONFIGURE_DEPENDS *.cpp devices/*.cpp exact/*.cpp tree/*.cpp multipole/*.cpp skeleton/*.cpp
     solve/*.cpp)
add_library(pairmat SHARED ${sources})
target_link_libraries(pairmat PUBLIC pairmat_api
                      PRIVATE pairmat_reference Eigen3::Eigen nlohmann_json::nlohmann_json
                              OpenMP::OpenMP_CXX Threads::Threads)
target_link_options(pairmat PRIVATE ${link_options})
set_target_properties(pairmat PROPERTIES SOVERSION 0)
set_source_files_properties(multipole/compression.cpp PROPERTIES COMPILE_DEFINITIONS
                            EIGEN_DONT_PARALLELIZE)  # Its bits would follow the number of threads.
set_source_files_properties(multipole/dense_matrix.cpp PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=fast")

if(CUDAToolkit_FOUND)
  add_library(pairmat_cuda MODULE cuda/block_cache.cpp cuda/cuda_queue.cpp cuda/driver.cpp cuda/module.cpp
                                  cuda/primitives.cu)
  target_compile_definitions(pairmat_cuda PRIVATE PAIRMAT_VERSION="${PROJECT_VERSION}")
  target_link_libraries(pairmat_cuda PRIVATE pairmat_nvrtc)
  target_link_options(pairmat_cuda PRIVATE ${link_options})
  add_dependencies(pairmat pairmat_cuda)
endif()
