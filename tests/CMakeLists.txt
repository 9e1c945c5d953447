find_package(GTest REQUIRED)

set(PAIRMAT_TEST_CACHE ${PROJECT_BINARY_DIR}/cache CACHE PATH "Where tests keep compiled kernels")

function(pairmat_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT PAIRMAT_CACHE_DIR=${PAIRMAT_TEST_CACHE})
endfunction()

function(pairmat_add_pytest name)
  pairmat_add_test(${name}_test ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_BINARY_DIR}/python
                   PAIRMAT_BUILD_DIR=${PROJECT_BINARY_DIR} ${PAIRMAT_PYTHON_EXECUTABLE} -m pytest -q -rs
                   -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()

# A sanitized build is there to check the product. Instrumenting its callers too would double their
# compile time. They still learn that it is sanitized.
function(pairmat_leave_unsanitized target)
  if(PAIRMAT_SANITIZE)
    target_compile_options(${target} PRIVATE -fno-sanitize=all -D__SANITIZE_ADDRESS__)
  endif()
endfunction()

# One program and one CTest entry a folder: a process for each case would start CUDA each time.
# SANITIZED is for a test whose subject is compiled into it from headers.
function(pairmat_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "SANITIZED" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${ARG_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} GTest::gmock_main)
  # Unoptimised tests build in half the time, and the work that they do is in the library.
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  if(NOT ARG_SANITIZED)
    pairmat_leave_unsanitized(${name})
  endif()
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  pairmat_add_test(${name} ${name} --gtest_brief=1)
endfunction()

# For the tests that reach the library through its interface. Dense matrices do real work.
add_library(pairmat_test_support STATIC plugin/dense.cpp plugin/problems.cpp plugin/support.cpp)
target_include_directories(pairmat_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(pairmat_test_support PUBLIC pairmat GTest::gtest nlohmann_json::nlohmann_json
                                                  OpenMP::OpenMP_CXX)
target_compile_options(pairmat_test_support PRIVATE -O0)
pairmat_leave_unsanitized(pairmat_test_support)
set_source_files_properties(plugin/dense.cpp plugin/problems.cpp PROPERTIES COMPILE_OPTIONS -O1)

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS folders)
  get_filename_component(folder ${list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
