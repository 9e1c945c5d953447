set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

# Each example is one file and one test. They are unoptimised, since the library does their work.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE Eigen3::Eigen fmt::fmt nlohmann_json::nlohmann_json)
  # These load the plugin themselves, so they get nothing but its headers.
  if(name STREQUAL eigen_cg)
    target_link_libraries(${name} PRIVATE pairmat_api)
    add_dependencies(${name} pairmat)
  else()
    target_link_libraries(${name} PRIVATE pairmat)
  endif()
  add_test(NAME example_${name} COMMAND ${name})
  set_tests_properties(example_${name} PROPERTIES ENVIRONMENT PAIRMAT_CACHE_DIR=${PROJECT_BINARY_DIR}/cache)
endforeach()

file(GLOB kernels CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} kernels/*)
foreach(kernel IN LISTS kernels)
  configure_file(${kernel} ${kernel} COPYONLY)
endforeach()
