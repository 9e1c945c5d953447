file(GLOB_RECURSE embedded CONFIGURE_DEPENDS include/*.hpp tiles/*.hpp builtin/*.hpp)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/embedded.cpp ${generated}/builtin_list.inc
  COMMAND ${CMAKE_COMMAND} -DKERNELS=${CMAKE_CURRENT_SOURCE_DIR} -DOUTPUT=${generated}
          -P ${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake
  DEPENDS ${embedded} ${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake
  COMMENT "Embedding the run-time headers")

add_library(pairmat_kernel_headers INTERFACE)
target_include_directories(pairmat_kernel_headers INTERFACE ${PROJECT_SOURCE_DIR} . include)
target_link_libraries(pairmat_kernel_headers INTERFACE fmt::fmt ${CMAKE_DL_LIBS})

file(GLOB sources CONFIGURE_DEPENDS *.cpp compile/*.cpp expression/*.cpp)
list(FILTER sources EXCLUDE REGEX "nvrtc_compiler\\.cpp$")
add_library(pairmat_kernels STATIC ${sources} ${generated}/embedded.cpp ${generated}/builtin_list.inc)
set_source_files_properties(${generated}/embedded.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(pairmat_kernels PRIVATE ${generated})
target_compile_definitions(pairmat_kernels PUBLIC PAIRMAT_VERSION="${PROJECT_VERSION}")
target_link_libraries(pairmat_kernels PUBLIC pairmat_kernel_headers)

if(CUDAToolkit_FOUND)
  add_library(pairmat_nvrtc STATIC compile/nvrtc_compiler.cpp)
  target_include_directories(pairmat_nvrtc SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(pairmat_nvrtc PRIVATE PAIRMAT_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
  target_link_libraries(pairmat_nvrtc PUBLIC pairmat_kernel_headers)
endif()
