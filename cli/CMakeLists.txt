find_package(CLI11 2 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(pairmat_cli ${sources})
set_target_properties(pairmat_cli PROPERTIES OUTPUT_NAME pairmat)
target_link_libraries(pairmat_cli PRIVATE pairmat pairmat_api pairmat_data CLI11::CLI11
                                          nlohmann_json::nlohmann_json Threads::Threads)
# The time goes to the library and to data/, and optimising CLI11 alone would take half a minute.
target_compile_options(pairmat_cli PRIVATE -O0)
set_source_files_properties(json.cpp PROPERTIES COMPILE_OPTIONS -O1)
