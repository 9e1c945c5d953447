# A second process, for what depends on the environment or on a cold start.
add_executable(plugin_probe probe.cpp)
target_link_libraries(plugin_probe PRIVATE pairmat)
target_compile_options(plugin_probe PRIVATE -O0)
set_target_properties(plugin_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
set(libraries pairmat_test_support Eigen3::Eigen)
if(TARGET CUDA::cudart_static)
  list(APPEND libraries CUDA::cudart_static)
else()
  list(FILTER sources EXCLUDE REGEX /device_test.cpp$)
endif()

pairmat_test(plugin_test SOURCES ${sources} LIBRARIES ${libraries})
add_dependencies(plugin_test plugin_probe)
